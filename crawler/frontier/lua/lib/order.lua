-- The order of a domain's entries under bfs: by rank, and within a rank the plainest URL first.
--
-- Requests overlap, but entries end strictly in this order (see turn.lua). The `order` sorted set says whose
-- turn it is. It has each entry that is leased or delayed, under the score that it had in the frontier, and each
-- that was queued while its rank had such entries. Any other entry is claimed only after all those before it.
-- So the first member of a rank is its first unfinished entry, whenever the rank has a lease.

local base = require('lib.base')
local constants = require('constants')

local call, find, format, min = redis.call, string.find, string.format, math.min
local READ_AHEAD = '16'
local PLACES = 2 ^ 19 -- entries that are sent to the back of their rank go after these

local function applies(crawl, rank)
  return rank >= 0 and crawl.settings.plainest_first == 1 and crawl.settings.breadth_first == 1
end

-- How often a character comes between two places in a text.
local function occurrences(text, character, first, last)
  local count, at = 0, find(text, character, first, true)
  while at and at <= last do count, at = count + 1, find(text, character, at + 1, true) end
  return count
end

-- A URL's place in its rank, from 1 to under PLACES. Redis puts equal places in alphabetical order.
local function place_of(url, is_suspicious)
  local mark = find(url, '?', 1, true)
  local parameters = mark and 1 + occurrences(url, '&', mark, #url) or 0
  local slashes = occurrences(url, '/', 1, mark or #url)
  return (is_suspicious and 2 ^ 18 or 0) + min(parameters, 7) * 2 ^ 15 + min(slashes, 31) * 2 ^ 10 + min(#url, 1000)
end

-- Most scripts only take entries off the front and add others, so they read once and write once.
local unsaved = {} -- by crawl: the entries' new `scores`, false for those that have left, and their `domains`
local fronts = {} -- by domain: the first `members` of one `rank`, and the index `at` of the next

local function save(crawl)
  local changes, left, joined = unsaved[crawl], {}, {}
  if not changes then return end
  unsaved[crawl] = nil
  for entry, score in pairs(changes.scores) do
    if score then joined[#joined + 1], joined[#joined + 2] = score, entry else left[#left + 1] = entry end
  end
  base.call_with_all('ZREM', crawl.keys.order, left)
  base.call_with_all('ZADD', crawl.keys.order, joined)
end

local function change(domain, entry, score)
  local changes = unsaved[domain.crawl] or { scores = {}, domains = {} }
  unsaved[domain.crawl], changes.scores[entry], changes.domains[domain] = changes, score, true
end

local function join(domain, entry, score)
  change(domain, entry, score)
  fronts[domain] = nil
end

local function leave(domain, entry)
  change(domain, entry, false)
  local front = fronts[domain]
  if front and front.members[front.at] == entry then front.at = front.at + 1 else fronts[domain] = nil end
end

-- The entry of this rank whose turn it is, or nil if the rank has no members.
local function first(domain, rank)
  local front = fronts[domain]
  if not front or front.rank ~= rank or not front.members[front.at] then
    local changes = unsaved[domain.crawl]
    if changes and changes.domains[domain] then save(domain.crawl) end
    local low = rank + domain.number / constants.MOST_DOMAINS
    local from, to = format('%.17g', low), format('(%.17g', low + 1 / constants.MOST_DOMAINS)
    local members = call('ZRANGEBYSCORE', domain.crawl.keys.order, from, to, 'LIMIT', '0', READ_AHEAD)
    front = { rank = rank, at = 1, members = members }
    fronts[domain] = front
  end
  return front.members[front.at]
end

-- A member's score, as text, or false.
local function score_of(crawl, entry)
  local unsaved_score = unsaved[crawl] and unsaved[crawl].scores[entry]
  if unsaved_score ~= nil then return unsaved_score end
  return call('ZSCORE', crawl.keys.order, entry)
end

-- For a crawl whose entries are all queued.
local function clear(crawl)
  unsaved[crawl] = nil
  call('DEL', crawl.keys.order)
end

-- The rank of an unfinished entry of the domain, and its score. Nil if there is no such entry.
local function locate(domain, entry)
  local score = tonumber(call('ZSCORE', domain.crawl.keys.frontier, entry) or score_of(domain.crawl, entry))
  if score and math.floor(score % 1 * constants.MOST_DOMAINS) == domain.number then return math.floor(score), score end
end

return {
  applies = applies, place_of = place_of, join = join, leave = leave, first = first, score_of = score_of,
  locate = locate, clear = clear, save = save, PLACES = PLACES,
}
