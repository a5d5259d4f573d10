-- What a crawl knows of an origin: its robots.txt, that it is being asked something, or a verdict.

local base = require('lib.base')
local constants = require('constants')
local keys = require('keys')
local queue = require('lib.queue')

local call, match, now = redis.call, string.match, base.now
local ASKING = 'asking'
local VERDICT_MS = 600000
local ROBOTS_FRESH_MS = 86400000
local ROBOTS_KEPT_MS = '259200000' -- a stale copy serves if its refresh fails
local ROBOTS_REPRIEVE_MS = 3600000 -- and for this long, before the next try
local NO_RULES = '-' -- in place of a digest

local function name_of(entry)
  return match(entry, 'https?://[^/]+')
end

local function host_of(name)
  return match(name, '://%[(.*)%]') or match(name, '://([^:]-)%.*:') or match(name, '://(.-)%.*$')
end

local function read_robots(crawl, name, origin)
  local head = redis.pcall('GETRANGE', keys.robots(crawl.settings.identity, name), '0', '127')
  if head == '' then return end
  local readable, robots = pcall(require('rows.robots').parse, head)
  if not readable then return end -- so it is fetched again
  if robots.stale_at > 0 and robots.stale_at <= now then return end
  origin.has_robots, origin.crawl_delay = true, robots.crawl_delay
  origin.robots_digest = robots.digest ~= NO_RULES and robots.digest
end

-- Whether the origin is being asked something, and its verdict. `load` adds the rest.
local function standing(crawl, name)
  if crawl.origins[name] then return crawl.origins[name] end
  local row = call('HGET', crawl.keys.origins, name)
  local origin = {
    asking = row == ASKING,
    verdict = false,
    is_loaded = false,
    has_robots = crawl.settings.robots == 0, -- or needs none
    robots_digest = false,
    crawl_delay = 0,
    address = false,
    needs_address = false,
    trusted = false,
    sends_credentials = false,
  }
  if row and not origin.asking then
    local verdict = require('rows.verdict').parse(row)
    origin.verdict = verdict.given_at > math.max(now - VERDICT_MS, crawl.stats.retried_at or 0) and verdict
  end
  crawl.origins[name] = origin
  return origin
end

local function load(crawl, name)
  local origin = standing(crawl, name)
  if origin.is_loaded then return origin end
  local settings, host = crawl.settings, host_of(name)
  origin.trusted = call('SISMEMBER', crawl.keys.trusted, host) == 1
  origin.sends_credentials = settings.secrets == 1 and call('SISMEMBER', crawl.keys.credential_origins, name) == 1
  if (settings.address_limit or 0) > 0 then
    origin.address = require('lib.addresses').of_host(host)
    origin.needs_address = not origin.address
  end
  if settings.robots == 1 then read_robots(crawl, name, origin) end
  origin.is_loaded = true
  return origin
end

local function store(crawl, name, row)
  crawl.origins[name] = nil
  if row then call('HSET', crawl.keys.origins, name, row) else call('HDEL', crawl.keys.origins, name) end
end

-- Hold an origin's URLs back until an entry of `kind`, robots or probe, has asked it something.
local function ask(domain, name, kind)
  queue.add(domain, constants.ORIGIN_RANK, 0, kind .. ' ' .. name)
  store(domain.crawl, name, ASKING)
end

-- Find out whether a failing origin is there, unless that is known or being asked.
local function probe(domain, name)
  local origin = load(domain.crawl, name)
  if not origin.asking and not origin.verdict then ask(domain, name, 'probe') end
end

local function stop_asking(crawl, name)
  if call('HGET', crawl.keys.origins, name) == ASKING then store(crawl, name, nil) end
end

-- A verdict outranks any question that is still to be asked.
local function give_up(crawl, name, outcome, reason)
  store(crawl, name, require('rows.verdict').format({ given_at = now, outcome = outcome, reason = reason }))
end

local function forget_verdict(crawl, name)
  if call('HGET', crawl.keys.origins, name) ~= ASKING then store(crawl, name, nil) end
end

local function store_robots(crawl, name, robots, body)
  local row = require('rows.robots').format(robots) .. '\n' .. body
  call('SET', keys.robots(crawl.settings.identity, name), row, 'PX', ROBOTS_KEPT_MS)
  crawl.origins[name] = nil
end

-- Let the last good robots.txt serve a while longer (RFC 9309, section 2.4). Returns whether there is one.
local function keep_robots(crawl, name)
  local row = redis.pcall('GET', keys.robots(crawl.settings.identity, name))
  local readable, robots, head_end = pcall(require('rows.robots').parse, row)
  if not readable then return false end
  robots.stale_at = now + ROBOTS_REPRIEVE_MS
  store_robots(crawl, name, robots, string.sub(row, head_end + 1))
  return true
end

-- Share an origin's robots.txt with every crawl that looks the same to it.
local function share_robots(crawl, name, body, crawl_delay)
  local digest = body == '' and NO_RULES or redis.sha1hex(body)
  store_robots(crawl, name, { digest = digest, crawl_delay = crawl_delay, stale_at = now + ROBOTS_FRESH_MS }, body)
end

return {
  ASKING = ASKING,
  name_of = name_of, host_of = host_of, standing = standing, load = load,
  ask = ask, probe = probe, stop_asking = stop_asking,
  give_up = give_up, forget_verdict = forget_verdict, share_robots = share_robots, keep_robots = keep_robots,
}
