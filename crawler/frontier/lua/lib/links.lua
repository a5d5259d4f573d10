-- Admitting links. Doing it twice changes nothing, so a huge page can send its links in chunks.
--
-- Link:
--   url: text
--   url_hash: bytes
--   domain: text
--   depth: integer
--   rank: integer
--   scope_key: text  Empty if the link is known to be in scope.
--   rule: text       The rule that keeps it out, or empty.
--   suspicion: integer  1 if it is to go after the others of its rank.

local constants = require('constants')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local order = require('lib.order')
local queue = require('lib.queue')

local call = redis.call

-- With a limit of N pages a domain, 3N + 20 URLs are kept for it: some will turn out to be broken.
local SPARE_FACTOR, SPARE_URLS = 3, 20

-- Skipped links are known by the first half of their hash.
local function skip_field(url_hash)
  return string.sub(url_hash, 1, 8)
end

-- Count up to 1,000 links as skipped, each once. Returns how many are new.
local function skip(crawl, url_hashes, rule)
  local fields, pairs_to_set = {}, {}
  for i, is_seen in ipairs(call('SMISMEMBER', crawl.keys.seen, unpack(url_hashes))) do
    if is_seen == 0 then fields[#fields + 1] = skip_field(url_hashes[i]) end
  end
  if not fields[1] then return 0 end
  local rules, size = call('HMGET', crawl.keys.skipped, unpack(fields)), 0
  for i = 1, #fields do
    if not rules[i] then pairs_to_set[size + 1], pairs_to_set[size + 2], size = fields[i], rule, size + 2 end
  end
  if size == 0 then return 0 end
  local count = call('HSET', crawl.keys.skipped, unpack(pairs_to_set))
  crawls.count(crawl, 'skipped:' .. rule, count)
  crawls.count(crawl, 'skipped', count)
  return count
end

local function unskip(crawl, url_hash)
  local rule = crawl.stats.skipped > 0 and call('HGET', crawl.keys.skipped, skip_field(url_hash))
  if not rule then return end
  call('HDEL', crawl.keys.skipped, skip_field(url_hash))
  crawls.count(crawl, 'skipped:' .. rule, -1)
  crawls.count(crawl, 'skipped', -1)
end

-- Returns whether the hash is new.
local function mark_seen(crawl, url_hash)
  if call('SADD', crawl.keys.seen, url_hash) == 0 then return false end
  unskip(crawl, url_hash)
  return true
end

-- Returns whether the key is new. Workers remember the links that they have sent, and a new epoch
-- makes them forget.
local function widen_scope(crawl, scope_key)
  if call('SADD', crawl.keys.scope, scope_key) == 0 then return false end
  crawls.count(crawl, 'epoch', 1)
  crawl.in_scope = nil
  return true
end

local function is_in_scope(crawl, scope_key)
  crawl.in_scope = crawl.in_scope or {}
  local known = crawl.in_scope
  known[scope_key] = known[scope_key] or call('SISMEMBER', crawl.keys.scope, scope_key)
  if known[scope_key] == 1 then return true end
  local enclosing = string.match(scope_key, '^(%S* .*/)[^/]*/$') -- see urls/sections.py
  return enclosing ~= nil and is_in_scope(crawl, enclosing)
end

local function has_room(domain)
  if not domain then return false end
  local limit = domain.crawl.settings.max_domain_pages
  return limit >= constants.UNLIMITED or domain.pages + domains.unfinished(domain) < limit * SPARE_FACTOR + SPARE_URLS
end

-- Keep a link whose domain is full, compactly, in case the limit is raised.
local function set_aside(crawl, link)
  if call('HGET', crawl.keys.skipped, skip_field(link.url_hash)) == 'domain_limit' then return end
  unskip(crawl, link.url_hash)
  if skip(crawl, { link.url_hash }, 'domain_limit') == 1 then
    call('RPUSH', crawl.keys.overflow, link.url_hash .. require('rows.overflow').format(link))
  end
end

-- Outside bfs, a shorter way to a waiting URL may be found later.
local function shorten(crawl, link)
  local score = call('ZSCORE', crawl.keys.frontier, link.url)
  local state = score and queue.read_state(crawl, link.url, math.floor(score))
  if state and state.depth > link.depth then
    state.depth = link.depth
    queue.write_state(crawl, link.url, state)
  end
end

-- Queue a link that no rule excludes. Returns whether it is new and was queued.
local function offer(crawl, link)
  local domain = domains.load(crawl, link.domain)
  if not has_room(domain) then
    set_aside(crawl, link)
  elseif call('SADD', crawl.keys.seen, link.url_hash) == 1 then
    crawl.unqueued[link.url_hash] = true
    queue.add(domain, link.rank, link.depth, link.url, link.suspicion == 1)
    crawl.unqueued[link.url_hash] = nil
    crawls.count(crawl, 'discovered', 1)
    unskip(crawl, link.url_hash)
    return true
  elseif link.depth == 0 and require('lib.fruitless').revive_as_seed(domain, link.url) then
    return true
  elseif crawl.settings.breadth_first == 0 then
    shorten(crawl, link)
  end
  return false
end

-- Queue a link, or count it as skipped. Returns whether it is a new page that was queued.
local function admit(crawl, link)
  local rule = link.rule
  if link.scope_key ~= '' and not is_in_scope(crawl, link.scope_key) then rule = 'scope' end
  if link.rank == constants.SITEMAP_RANK then
    local domain = rule == '' and domains.load(crawl, link.domain)
    if domain and call('SISMEMBER', crawl.keys.sitemaps, link.url_hash) == 0 then
      queue.add(domain, link.rank, link.depth, 'sitemap ' .. link.url)
      call('SADD', crawl.keys.sitemaps, link.url_hash)
    end
  elseif rule ~= '' then
    skip(crawl, { link.url_hash }, rule)
  else
    return offer(crawl, link)
  end
  return false
end

-- Admit a link at the lease's own rank, or move it up there if it waits further back. With `is_urgent`
-- it goes first. Returns whether it is now unfinished there.
local function advance(lease, link, is_urgent)
  local crawl, url = lease.crawl, link.url
  link.rank = lease.rank
  admit(crawl, link)
  local domain, rank = domains.load(crawl, link.domain), nil
  if domain and link.rule == '' then rank = order.locate(domain, url) end
  if not rank or rank < lease.rank then return false end
  if rank > lease.rank then
    if not call('ZSCORE', crawl.keys.frontier, url) then return false end -- it is leased
    local state = queue.read_state(crawl, url, rank)
    state.depth = math.min(state.depth, link.depth)
    queue.remove(domain, rank, url)
    queue.write_state(crawl, url, state)
    queue.push(domain, lease.rank, url, false, order.place_of(url))
  end
  if is_urgent then queue.move_to_front(domain, lease.rank, url) end
  return true
end

return {
  admit = admit, advance = advance, offer = offer, unskip = unskip, mark_seen = mark_seen, widen_scope = widen_scope,
  is_in_scope = is_in_scope, skip = skip,
}
