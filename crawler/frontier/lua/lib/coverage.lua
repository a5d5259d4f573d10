-- What each origin that has answered has given and lost, and so whether the crawl is incomplete.
--
-- A URL is *lost* when it is discarded for a cause that an outage would explain. The crawl's `missed`
-- stat is the sum of what each origin is taken to have missed.

local base = require('lib.base')
local coverage_row = require('rows.coverage')
local crawls = require('lib.crawls')

local call = redis.call
local STRAY_LOSSES, ORIGIN_SHARE = 2, 0.1 -- an origin that still answers may lose this many, or this share
local CRAWL_SHARE = 0.05

-- False if the origin has never answered.
local function find(crawl, origin)
  if crawl.coverage[origin] == nil then
    local row = call('HGET', crawl.keys.coverage, origin)
    crawl.coverage[origin] = row and coverage_row.parse(row)
  end
  return crawl.coverage[origin]
end

-- The origin's counts, for the caller to change.
local function of(crawl, origin)
  local counts = find(crawl, origin) or coverage_row.blank()
  crawl.coverage[origin], counts.changed = counts, true
  return counts
end

local function note_page(crawl, origin, url)
  local counts = of(crawl, origin)
  counts.pages, counts.last_page, counts.down = counts.pages + 1, url, false
end

-- Nobody can tell what lay behind the URLs of an origin that went down, so it counts as half crawled at best.
local function missed_by(counts)
  if counts.down then return math.max(counts.lost, counts.pages) end
  local are_stray = counts.lost <= STRAY_LOSSES or counts.lost < ORIGIN_SHARE * (counts.lost + counts.pages)
  return are_stray and 0 or counts.lost
end

local function save(crawl)
  local rows = {}
  for origin, counts in pairs(crawl.coverage) do
    if counts and counts.changed then
      local missed = missed_by(counts)
      if missed ~= counts.missed then crawls.count(crawl, 'missed', missed - counts.missed) end
      if missed > counts.missed and counts.cause then crawls.set(crawl, 'missed_cause', origin .. ': ' .. counts.cause) end
      counts.missed = missed
      rows[#rows + 1] = origin
      rows[#rows + 1] = coverage_row.format(counts)
    end
  end
  base.call_with_all('HSET', crawl.keys.coverage, rows)
end

-- For a crawl with nothing left to do: why it is incomplete, or nil if it is not.
local function shortfall(crawl)
  local missed = crawl.stats.missed or 0
  if missed > 0 and missed >= CRAWL_SHARE * (missed + crawl.stats.pages) then
    return 'much of a site could not be fetched (' .. (crawl.stats.missed_cause or 'it failed') .. ')'
  end
  local walled = crawl.stats['discarded:login_required'] or 0
  if walled > 0 and walled >= CRAWL_SHARE * (walled + crawl.stats.pages) then
    return 'pages stayed behind a login: give a working `login_url` and `login_fields`, or `cookies_file`'
  end
end

return { find = find, of = of, note_page = note_page, save = save, shortfall = shortfall }
