-- Where a crawl joins the line for a domain.
--
-- Parties take turns, however many crawls each has. A party is an API key's scrapes, or its other crawls.
-- A scrape's caller is waiting, so it also passes the other crawls, but only a few pass any one of them.

local crawls = require('lib.crawls')
local faults = require('lib.faults')
local keys = require('keys')

local MOST_PASSES = 4

-- A transient crawl that has a result is a map or a library's crawl, which may go on for long.
local function party_of(name)
  local crawl_keys = keys.of(name)
  local settings = redis.pcall('HMGET', crawl_keys.settings, 'account', 'drainer')
  local is_scrape = settings[2] == 'transient' and redis.pcall('HGET', crawl_keys.stats, 'pages') == '0'
  return (settings[1] or '') .. (is_scrape and ' scrapes' or ''), is_scrape
end

-- Count a pass against the crawl of this name. Returns whether it allows one more.
local function lets_pass(name)
  local _, refuses = faults.attempt(name, function()
    local crawl = crawls.load(name)
    if not crawl then return false end
    if (crawl.stats.passed or 0) >= MOST_PASSES then return true end
    crawls.count(crawl, 'passed', 1)
  end)
  return not refuses
end

-- The place for a crawl among `names`: a party's nth crawl stands ahead of every other's (n + 1)th.
local function place_for(crawl, names)
  if (crawl.stats.passed or 0) > 0 then crawls.set(crawl, 'passed', 0) end
  if not names[1] then return 1 end
  local own_party, is_scrape = party_of(crawl.name)
  local counts, rounds, own_last, first_bulk = {}, {}, 0, nil
  for place, name in ipairs(names) do
    local party, is_other_scrape = party_of(name)
    counts[party] = (counts[party] or 0) + 1
    rounds[place] = counts[party]
    if party == own_party then own_last = place end
    if not (is_other_scrape or first_bulk) then first_bulk = place end
  end
  local round, place = (counts[own_party] or 0) + 1, own_last + 1
  while names[place] and rounds[place] <= round do place = place + 1 end
  local would_pass = is_scrape and first_bulk and own_last < first_bulk and first_bulk < place
  if would_pass and lets_pass(names[first_bulk]) then return first_bulk end
  return place
end

return { place_for = place_for }
