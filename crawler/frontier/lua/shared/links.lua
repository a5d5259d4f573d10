-- Admitting links. Doing it twice changes nothing, so a huge page can send its links in chunks.

-- With a limit of N pages a domain, 3N + 20 URLs are kept for it: some will turn out to be broken.
local SPARE_FACTOR, SPARE_URLS = 3, 20

-- Skipped links are counted once each, by the first half of their key. Returns whether this one is new.
local function skip(crawl, key, rule)
  if call('SISMEMBER', crawl.prefix .. 'seen', key) == 1 then return false end
  if call('HSETNX', crawl.prefix .. 'skipped', string.sub(key, 1, 8), rule) == 0 then return false end
  count(crawl, 'skipped:' .. rule, 1)
  count(crawl, 'skipped', 1)
  return true
end

local function unskip(crawl, key)
  local rule = crawl.stats.skipped > 0 and call('HGET', crawl.prefix .. 'skipped', string.sub(key, 1, 8))
  if not rule then return end
  call('HDEL', crawl.prefix .. 'skipped', string.sub(key, 1, 8))
  count(crawl, 'skipped:' .. rule, -1)
  count(crawl, 'skipped', -1)
end

-- Returns whether the key is new.
local function mark_seen(crawl, key)
  if call('SADD', crawl.prefix .. 'seen', key) == 0 then return false end
  unskip(crawl, key)
  return true
end

-- Workers remember the links that they have sent. A new epoch makes them forget.
local function widen_scope(crawl, scope_key)
  if call('SADD', crawl.prefix .. 'scope', scope_key) == 0 then return false end
  count(crawl, 'epoch', 1)
  return true
end

local function has_room(domain)
  if not domain then return false end
  local limit = domain.crawl.settings.max_domain_pages
  return limit >= 1e15 or domain.pages + unfinished(domain) < limit * SPARE_FACTOR + SPARE_URLS
end

local function queue_page(domain, rank, depth, url)
  if depth ~= rank then write_state(domain.crawl, url, { depth = depth, lapses = 0, target = '', notes = '' }) end
  push(domain, rank, url)
end

local function queue_chore(domain, rank, entry, depth)
  count(domain.crawl, 'chores', 1)
  if depth > 0 then write_state(domain.crawl, entry, { depth = depth, lapses = 0, target = '', notes = '' }) end
  push(domain, rank, entry)
end

-- Outside bfs, a shorter way to a waiting URL may be found later.
local function shorten(crawl, url, depth)
  local score = call('ZSCORE', crawl.prefix .. 'frontier', url)
  local state = score and read_state(crawl, url, math.floor(tonumber(score)))
  if state and state.depth > depth then
    state.depth = depth
    write_state(crawl, url, state)
  end
end

-- A link that no rule excludes. Returns its URL if it is new and was queued.
local function offer(crawl, key, url, rank, depth, name)
  local domain = load_domain(crawl, name)
  if not has_room(domain) then
    if call('HGET', crawl.prefix .. 'skipped', string.sub(key, 1, 8)) == 'domain_limit' then return end
    unskip(crawl, key)
    if skip(crawl, key, 'domain_limit') then -- kept aside, compactly, in case the limit is raised
      call('RPUSH', crawl.prefix .. 'overflow', key .. rank .. ' ' .. depth .. ' ' .. name .. ' ' .. url)
    end
  elseif mark_seen(crawl, key) then
    count(crawl, 'discovered', 1)
    count(crawl, 'queued', 1)
    queue_page(domain, rank, depth, url)
    return url
  elseif crawl.settings.breadth_first == 0 then
    shorten(crawl, url, depth)
  end
end

-- Takes three arguments: key, URL, and "rank depth domain scope_key rule". An empty scope key means
-- that the link is in scope, and an empty rule that none excludes it. Returns the URL if it is new.
local function admit(crawl)
  local key, url = take(), take()
  local rank, depth, name, scope_key, rule = string.match(take(), '^(%S+) (%d+) (%S+) (%S*) (%S*)')
  rank, depth = tonumber(rank), tonumber(depth)
  if scope_key ~= '' and call('SISMEMBER', crawl.prefix .. 'scope', scope_key) == 0 then rule = 'scope' end
  if rank == SITEMAP then
    local domain = rule == '' and load_domain(crawl, name)
    if domain and call('SADD', crawl.prefix .. 'sitemaps', key) == 1 then
      queue_chore(domain, SITEMAP, 'sitemap ' .. url, depth)
    end
  elseif rule ~= '' then
    skip(crawl, key, rule)
  else
    return offer(crawl, key, url, rank, depth, name)
  end
end
