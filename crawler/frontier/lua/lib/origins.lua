-- What a crawl knows of an origin: its robots.txt, that it is being asked something, or a verdict.

local base = require('lib.base')
local constants = require('constants')
local keys = require('keys')
local queue = require('lib.queue')

local call, match, now = redis.call, string.match, base.now
local ASKING = 'asking'
local VERDICT_MS = 600000
local ROBOTS_KEPT_MS = '86400000'
local NO_RULES = '-' -- in place of a digest

local function name_of(entry)
  return match(entry, 'https?://[^/]+')
end

local function host_of(name)
  return match(name, '://%[(.*)%]') or match(name, '://([^:]-)%.*:') or match(name, '://(.-)%.*$')
end

local function read_robots(crawl, name, origin)
  local head = redis.pcall('GETRANGE', keys.robots(crawl.settings.identity, name), '0', '63')
  if head == '' then return end
  local readable, robots = pcall(require('rows.robots').parse, head)
  if not readable then return end -- so it is fetched again
  origin.has_robots, origin.crawl_delay = true, robots.crawl_delay
  origin.robots_digest = robots.digest ~= NO_RULES and robots.digest
end

local function load(crawl, name)
  if crawl.origins[name] then return crawl.origins[name] end
  local settings, row = crawl.settings, call('HGET', crawl.keys.origins, name)
  local origin = {
    asking = row == ASKING,
    verdict = false,
    has_robots = settings.robots == 0, -- or needs none
    robots_digest = false,
    crawl_delay = 0,
    trusted = call('SISMEMBER', crawl.keys.trusted, host_of(name)) == 1,
    sends_credentials = settings.secrets == 1 and call('SISMEMBER', crawl.keys.credential_origins, name) == 1,
  }
  if row and not origin.asking then
    local verdict = require('rows.verdict').parse(row)
    origin.verdict = verdict.given_at > math.max(now - VERDICT_MS, crawl.stats.retried_at or 0) and verdict
  end
  if settings.robots == 1 then read_robots(crawl, name, origin) end
  crawl.origins[name] = origin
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

-- Share an origin's robots.txt with every crawl that looks the same to it.
local function share_robots(crawl, name, body, crawl_delay)
  local digest = body == '' and NO_RULES or redis.sha1hex(body)
  local head = require('rows.robots').format({ digest = digest, crawl_delay = crawl_delay })
  call('SET', keys.robots(crawl.settings.identity, name), head .. '\n' .. body, 'PX', ROBOTS_KEPT_MS)
  crawl.origins[name] = nil
end

return {
  name_of = name_of, load = load, ask = ask, stop_asking = stop_asking,
  give_up = give_up, forget_verdict = forget_verdict, share_robots = share_robots,
}
