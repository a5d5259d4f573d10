-- Which stored page stands for a URL or for some content, when it has several claimants.
--
-- The `owners` hash maps a URL's hash to VACANT, to ITSELF or to the URL of a page. It also maps a
-- twin hash or a content key to the page with that content. So a duplicate always names a stored page.

local leases = require('lib.leases')
local order = require('lib.order')
local queue = require('lib.queue')

local call, sub = redis.call, string.sub
local VACANT = '' -- nothing yet, and the URL's own entry has redirected or been discarded
local ITSELF = '=' -- the page that was queued under the URL's canonical spelling, which saves storing it
local URL_HASH_BYTES = 16 -- a content key is longer
local DEFERRALS, DEFERRAL_MS = 3, 250

local function to_hex(bytes)
  return (string.gsub(bytes, '.', function(byte) return string.format('%02x', string.byte(byte)) end))
end

local function from_hex(hex)
  return (string.gsub(hex, '..', function(pair) return string.char(tonumber(pair, 16)) end))
end

local function vacate(crawl, url_hash)
  call('HSETNX', crawl.keys.owners, url_hash, VACANT)
end

-- Whether a URL has an entry of its own that waits at this lease's depth, and whether it waits at all.
-- Only bfs promises pages that do not depend on timing, so only there does that entry go first.
local function waits_alongside(lease, url)
  local crawl = lease.crawl
  local score = call('ZSCORE', crawl.keys.frontier, url)
  return score and crawl.settings.breadth_first == 1 and math.floor(score) == lease.rank, score
end

-- Under order.lua, whether the URL has an entry of its own at the lease's rank that is to end after the lease's.
local function is_behind(lease, url)
  local rank, score = order.locate(lease.domain, url)
  if rank ~= lease.rank or url == lease.entry then return false end
  return score >= (select(2, order.locate(lease.domain, lease.entry)) or 0)
end

local function page_for_url(owner, url)
  if owner == ITSELF then return url end
  return owner ~= VACANT and owner or nil
end

local function folder_of(url)
  return string.match(url, '^[^?]*/')
end

-- A key that starts with `f` is of content with relative media. That is the same content only in its owner's
-- folder or below it, where relative links lead a crawl. Elsewhere the folder becomes part of the key.
-- Returns the page with this content, and the key to record it under if there is none.
local function page_for_content(crawl, key, url, owner)
  if not owner then return nil, key end
  if sub(key, 1, 1) ~= 'f' then return owner end
  local home, folder = string.match(folder_of(owner), '//[^/]*(.*)'), string.match(folder_of(url), '//[^/]*(.*)')
  if sub(folder, 1, #home) == home then return owner end
  owner = call('HGET', crawl.keys.owners, key .. folder)
  return owner or nil, not owner and key .. folder
end

-- The URL of the stored page that this one is a copy of, or nil. Then, whether its final URL is vacant.
-- It leaves in `page.free_key` the content key that the page would be the first to have.
local function find_original(crawl, page)
  local owner, twin, alike = unpack(call('HMGET', crawl.keys.owners, page.final_hash, page.twin_hash, page.content_key))
  local original = page_for_url(owner, page.final_url) or twin
  if not original and page.content_key ~= '' then
    alike, page.free_key = page_for_content(crawl, page.content_key, page.final_url, alike)
    original = not page.is_wanted and alike
  end
  return original or nil, owner == VACANT
end

-- Have an entry end as a duplicate, with no request, if by its turn a page has this URL hash or content key.
-- With `awaits`, that page may be in flight by then.
local function expect_original(state, key, awaits)
  state.same_as, state.awaits = to_hex(key), awaits
end

-- For such an entry: the URL of that page, or nil. Then, whether it may yet come.
local function expected_original(crawl, entry, state)
  local key, url = from_hex(state.same_as), state.target ~= '' and state.target or entry
  local owner = call('HGET', crawl.keys.owners, key)
  if #key == URL_HASH_BYTES then return page_for_url(owner, url), state.awaits and not owner end
  return (page_for_content(crawl, key, url, owner)), state.awaits
end

-- Spare a redirect's next hop if its target is a page by then. Returns whether the hop should go last.
local function expect_target(lease, state, target, target_hash)
  local crawl = lease.crawl
  local alongside, waiting = waits_alongside(lease, target)
  local is_ordered = order.applies(crawl, lease.rank)
  if is_ordered then alongside = is_behind(lease, target) end
  state.same_as, state.awaits = '', false
  if target_hash == '' then return alongside end
  local is_open = call('HEXISTS', crawl.keys.owners, target_hash) == 0
  local has_rival = is_open and call('HSETNX', crawl.keys.owners, 'hop ' .. target_hash, '') == 0
  local has_own_entry = is_open and (alongside or not waiting) and call('SISMEMBER', crawl.keys.seen, target_hash) == 1
  expect_original(state, target_hash, has_rival or has_own_entry)
  if is_ordered then return alongside end
  return state.awaits
end

-- A redirect has reached a URL whose own entry has not ended. If that entry is at the same depth, step
-- back and let it be the page; should it fail, this one still can be. Returns whether it stepped back.
local function step_back(lease, sent, final_url)
  local crawl = lease.crawl
  local alongside, waiting = waits_alongside(lease, final_url)
  if lease.has_turn then alongside, waiting = is_behind(lease, final_url), true end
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

-- The page came by a redirect, so an entry that waits for its final URL need not be requested.
local function spare_own_entry(crawl, page)
  local score = call('ZSCORE', crawl.keys.frontier, page.final_url)
  local state = score and queue.read_state(crawl, page.final_url, math.floor(score))
  if state and state.target == '' then
    expect_original(state, page.final_hash, false)
    queue.write_state(crawl, page.final_url, state)
  end
end

-- Make the lease's entry the page for its final URL, its twins and its content.
local function record(lease, page)
  local fields = { page.final_hash, lease.entry == page.final_url and ITSELF or lease.entry }
  if page.twin_hash ~= '' then fields[3], fields[4] = page.twin_hash, lease.entry end
  if page.free_key then fields[#fields + 1], fields[#fields + 2] = page.free_key, lease.entry end
  call('HSET', lease.crawl.keys.owners, unpack(fields))
  if page.final_hash ~= page.url_hash then spare_own_entry(lease.crawl, page) end
end

return {
  VACANT = VACANT, is_behind = is_behind,
  vacate = vacate, find_original = find_original, step_back = step_back, record = record,
  expect_original = expect_original, expected_original = expected_original, expect_target = expect_target,
}
