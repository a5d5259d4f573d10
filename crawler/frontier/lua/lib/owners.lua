-- Which stored page stands for a URL, when redirects and twin spellings give it several claimants.
--
-- The `owners` hash maps a URL's hash to VACANT, to ITSELF or to the URL of a page. It also maps a
-- twin hash to the page with that body. So a duplicate always names a stored page.

local leases = require('lib.leases')

local call = redis.call
local VACANT = '' -- nothing yet, and the URL's own entry has redirected or been discarded
local ITSELF = '=' -- the page that was queued under the URL's canonical spelling, which saves storing it
local DEFERRALS, DEFERRAL_MS = 3, 250

local function vacate(crawl, url_hash)
  call('HSETNX', crawl.keys.owners, url_hash, VACANT)
end

-- Whether a URL has an entry of its own that waits at this lease's depth, and whether it waits at all.
-- Only bfs promises pages that do not depend on timing, so only there does that entry go first.
local function waits_alongside(lease, url)
  local crawl = lease.crawl
  local score = crawl.settings.breadth_first == 1 and call('ZSCORE', crawl.keys.frontier, url)
  return score and math.floor(score) == lease.rank, score
end

-- The URL of the stored page that this one is a copy of, or nil. Then, whether its final URL is vacant.
local function find_original(crawl, page)
  local owner, twin = unpack(call('HMGET', crawl.keys.owners, page.final_hash, page.twin_hash))
  if owner == ITSELF then return page.final_url end
  if owner and owner ~= VACANT then return owner end
  return twin or nil, owner == VACANT
end

-- A redirect has reached a URL whose own entry has not ended. If that entry is at the same depth, step
-- back and let it be the page; should it fail, this one still can be. Returns whether it stepped back.
local function step_back(lease, sent, final_url)
  local crawl = lease.crawl
  local alongside, waiting = waits_alongside(lease, final_url)
  if alongside then
    leases.requeue(lease, sent, { last = true })
    return true
  end
  if waiting or crawl.settings.breadth_first == 0 or lease.domain.levels[lease.rank].open == 1 then return false end
  local times = call('HINCRBY', crawl.keys.owners, 'deferred ' .. lease.entry, '1')
  if times > DEFERRALS then return false end
  leases.requeue(lease, sent, { wait = DEFERRAL_MS * 4 ^ (times - 1) }) -- it is in flight, or delayed
  return true
end

-- Make the lease's entry the page for its final URL and its twins.
local function record(lease, page)
  local owner = lease.entry == page.final_url and ITSELF or lease.entry
  if page.twin_hash == '' then
    call('HSET', lease.crawl.keys.owners, page.final_hash, owner)
  else
    call('HSET', lease.crawl.keys.owners, page.final_hash, owner, page.twin_hash, lease.entry)
  end
end

return {
  vacate = vacate, waits_alongside = waits_alongside, find_original = find_original,
  step_back = step_back, record = record,
}
