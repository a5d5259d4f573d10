-- Requesting a domain's later pages while a slow URL holds them up.
--
-- Under bfs a page cannot be stored before all that goes before it has ended. Meanwhile a *prefetch* makes the
-- page's request, has the response kept here, and names the links to prefetch next. The page's own lease then
-- gets that *recording* in place of a token. A prefetch stores no page and queues no link, so it has no bearing
-- on which pages a crawl stores, or at what depths.
--
-- The `prefetches` sorted set has two ranges for each domain, both in the order that the queue is likely to have:
-- the URLs that are to be prefetched, and those that are taken. The `recordings` hash has the responses, by URL.

local base = require('lib.base')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local order = require('lib.order')
local queue = require('lib.queue')
local schedule = require('lib.schedule')

local call, integer, min, now = redis.call, base.integer, math.min, base.now
local STALL_MS = 2000
local MOST_A_DOMAIN, MOST_A_CRAWL, MOST_BYTES = 2000, 100000, 32 * 2 ^ 20
local DEPTHS, PLACES = 512, order.PLACES -- with the domain's number and the range, they fill a double
local WAITING, TAKEN = 0, DEPTHS
local KIND, UNDER_WAY = 'prefetch ', ''

local function score_of(domain, range, depth, url)
  local place = url and order.place_of(url) or 0
  return integer((domain.number * 2 * DEPTHS + range + depth) * PLACES + place)
end

local function depth_of(score)
  return math.floor(score / PLACES) % DEPTHS
end

-- The lowest and highest scores of a range's URLs, or of those less deep than `depth`, for a command.
local function bounds(domain, range, depth)
  return score_of(domain, range, 0), '(' .. score_of(domain, range, depth or DEPTHS)
end

local function count(domain, range, depth)
  return call('ZCOUNT', domain.crawl.keys.prefetches, bounds(domain, range, depth))
end

local function offer(domain, url, depth)
  local score = score_of(domain, WAITING, min(depth, DEPTHS - 1), url)
  if call('ZADD', domain.crawl.keys.prefetches, 'NX', score, url) == 0 then return end
  domain.has_prefetches, domain.changed = true, true
  schedule.wake(domain.crawl, domain.name, now)
end

local function room_to_wait(domain)
  return min(MOST_A_DOMAIN - count(domain, WAITING), MOST_A_CRAWL - call('ZCARD', domain.crawl.keys.prefetches))
end

-- Offer those of a page's links that the crawl is likely to follow, and has yet to queue.
local function offer_links(lease, links)
  local crawl, room = lease.crawl, room_to_wait(lease.domain)
  for _, link in ipairs(links) do
    if room <= 0 then return end
    local is_followed = link.rule == '' and link.rank > 0 and link.domain == lease.domain_name
      and (link.scope_key == '' or require('lib.links').is_in_scope(crawl, link.scope_key))
    if is_followed and call('SISMEMBER', crawl.keys.seen, link.url_hash) == 0 then
      offer(lease.domain, link.url, link.depth)
      room = room - 1
    end
  end
end

-- How many more responses the crawl's limits let it use, and its memory lets it keep.
local function room(domain)
  local crawl = domain.crawl
  local settings, stats, account = crawl.settings, crawl.stats, crawl.account
  if (stats.recorded_bytes or 0) >= MOST_BYTES then return 0 end
  local pages = settings.max_pages - stats.pages - stats.in_flight
  if account then pages = min(pages, account.credits - account.reserved) end
  local domain_pages = min(settings.max_domain_pages - domain.pages - domain.in_flight, MOST_A_DOMAIN)
  return min(pages - (stats.recordings or 0), domain_pages - count(domain, TAKEN))
end

-- Offer the pages at the front of the domain's queue, unless that has been done since it last changed.
local function offer_queued(domain)
  local ranks, waiting = {}, 0
  for rank, level in pairs(domain.levels) do
    if rank > 0 and level.waiting > 0 then ranks[#ranks + 1], waiting = rank, waiting + level.waiting end
  end
  table.sort(ranks)
  if not ranks[1] or waiting == domain.queued_when_offered or count(domain, WAITING, ranks[1] + 1) > 0 then return end
  domain.queued_when_offered, domain.changed = waiting, true
  local left = min(room(domain) + count(domain, TAKEN), room_to_wait(domain))
  for _, rank in ipairs(ranks) do
    if left <= 0 then return end
    for _, url in ipairs(queue.front(domain, rank, left)) do
      offer(domain, url, rank)
      left = left - 1
    end
  end
end

-- When a domain that is held up may start to prefetch.
local function starts_at(domain)
  if domain.stalled_at == 0 then domain.stalled_at, domain.queued_when_offered, domain.changed = now, 0, true end
  return domain.stalled_at + STALL_MS
end

-- The next URL to prefetch and its likely depth, or nil.
local function peek(domain)
  if room(domain) <= 0 then return nil end
  offer_queued(domain)
  local low, high = bounds(domain, WAITING)
  local first = call('ZRANGEBYSCORE', domain.crawl.keys.prefetches, low, high, 'WITHSCORES', 'LIMIT', '0', '1')
  return first[1], first[1] and depth_of(first[2])
end

-- Whether the URL's own lease is likely to need a plain first request, and that may be sent now.
local function is_worthwhile(domain, url, state, origin)
  if origin.verdict or origin.asking or not origin.has_robots then return false end
  if state.target ~= '' or state.notes ~= '' or state.same_as ~= '' or state.lapses > 0 then return false end
  return require('lib.shapes').is_promising(domain, url, state)
end

-- See that a URL is not prefetched from now on.
local function mark_taken(domain, url, depth)
  call('ZADD', domain.crawl.keys.prefetches, 'XX', score_of(domain, TAKEN, depth), url)
end

-- Returns the entry for the prefetch's lease.
local function begin(domain, url, depth)
  mark_taken(domain, url, depth)
  crawls.count(domain.crawl, 'recordings', call('HSET', domain.crawl.keys.recordings, url, UNDER_WAY))
  return KIND .. url
end

local function drop_recording(crawl, url)
  local recording = call('HGET', crawl.keys.recordings, url)
  if not recording then return end
  call('HDEL', crawl.keys.recordings, url)
  crawls.count(crawl, 'recordings', -1)
  crawls.count(crawl, 'recorded_bytes', -#recording)
end

-- Keep a prefetch's recording, if it has one and that is still wanted.
local function keep(lease, recording)
  local crawl, url = lease.crawl, string.sub(lease.entry, #KIND + 1)
  if call('HGET', crawl.keys.recordings, url) ~= UNDER_WAY then return end
  if not recording then return drop_recording(crawl, url) end
  call('HSET', crawl.keys.recordings, url, recording)
  crawls.count(crawl, 'recorded_bytes', #recording)
end

-- Undo a prefetch that did not get to its end. If its request may have left, it is not made again.
local function abandon(lease, sent)
  local key, url = lease.crawl.keys.prefetches, string.sub(lease.entry, #KIND + 1)
  local score = not sent and call('ZSCORE', key, url)
  if score then call('ZADD', key, score_of(lease.domain, WAITING, depth_of(score), url), url) end
  keep(lease, nil)
end

-- A URL's recording or nil, and whether a prefetch is making it.
local function find(domain, url)
  local recording = call('HGET', domain.crawl.keys.recordings, url)
  if recording ~= UNDER_WAY then return recording or nil, false end
  local level = domain.levels[domains.PREFETCH_RANK]
  return nil, level ~= nil and level.open > 0
end

local function has_room_to_spare(domain)
  return (domain.crawl.stats.recorded_bytes or 0) < MOST_BYTES / 2 and count(domain, TAKEN) < MOST_A_DOMAIN / 2
end

-- Forget the domain's URLs that are less deep than `depth`, or all of them. The crawl has got past those.
-- A URL may turn out to lie deeper than it seemed, so a recording that is still unused is kept if there is room.
local function sweep(domain, depth)
  local crawl, key = domain.crawl, domain.crawl.keys.prefetches
  local passed = call('ZRANGEBYSCORE', key, bounds(domain, TAKEN, depth))
  local may_keep = depth and passed[1] and has_room_to_spare(domain)
  for _, url in ipairs(passed) do
    local is_kept = may_keep and call('HEXISTS', crawl.keys.recordings, url) == 1
    if is_kept then mark_taken(domain, url, depth) else drop_recording(crawl, url) end
  end
  call('ZREMRANGEBYSCORE', key, bounds(domain, TAKEN, depth))
  call('ZREMRANGEBYSCORE', key, bounds(domain, WAITING, depth))
  if count(domain, WAITING) + count(domain, TAKEN) == 0 then domain.has_prefetches, domain.changed = false, true end
end

-- A page has its own lease, and with that any recording of its URL.
local function note_leased(domain, url, rank)
  mark_taken(domain, url, rank)
  drop_recording(domain.crawl, url)
  sweep(domain, rank)
end

-- A page's links must wait their turn to be queued. If that takes long, they are prefetched meanwhile.
local function note_waiting_links(lease, links)
  if now >= lease.claimed_at + STALL_MS then offer_links(lease, links) end
end

return {
  starts_at = starts_at, peek = peek, mark_taken = mark_taken, begin = begin, keep = keep, abandon = abandon,
  offer_links = offer_links, note_waiting_links = note_waiting_links, find = find, note_leased = note_leased,
  is_worthwhile = is_worthwhile, sweep = sweep,
}
