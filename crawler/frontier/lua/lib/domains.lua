-- What one crawl knows of one domain: its counts, and which rank to serve next.
--
-- Pages have ranks from 0 to 511. Site files are not pages, and have the negative ranks.

local base = require('lib.base')
local constants = require('constants')
local crawls = require('lib.crawls')
local domain_row = require('rows.domain')
local level_row = require('rows.level')

local call = redis.call
local ORIGIN_RANK, SITEMAP_RANK = constants.ORIGIN_RANK, constants.SITEMAP_RANK
local PREFETCH_RANK = ORIGIN_RANK - 1 -- of leases that have no entry in any queue: see prefetch.lua
local BACKLOG_SIZE = 100

-- Nil only when the crawl has run out of domain numbers.
local function load(crawl, name)
  local domain = crawl.domains[name]
  if domain then return domain end
  local row = call('HGET', crawl.keys.domains, name)
  if row then
    domain = domain_row.parse(row)
  elseif crawl.stats.domains < constants.MOST_DOMAINS then
    domain = domain_row.blank()
    domain.number = crawl.stats.domains
    crawls.count(crawl, 'domains', 1)
  else
    return nil
  end
  local levels, at, level = {}, 1, nil
  while at < #domain.level_rows do
    level, at = level_row.parse(domain.level_rows, at)
    levels[level.rank] = level
  end
  domain.crawl, domain.name, domain.levels = crawl, name, levels
  crawl.domains[name] = domain
  return domain
end

-- The counts of one rank, for the caller to change.
local function level_of(domain, rank)
  domain.changed = true
  local level = domain.levels[rank]
  if not level then
    level = level_row.blank()
    level.rank, domain.levels[rank] = rank, level
  end
  return level
end

-- Pages of this domain that are waiting, delayed or leased.
local function unfinished(domain)
  local total = 0
  for rank, level in pairs(domain.levels) do
    if rank >= 0 then total = total + level.waiting + level.open end
  end
  return total
end

-- Sitemaps are read after the seeds and before the first links, so that depths do not depend on
-- timing. Once the page limit is within reach of what is queued, they can wait until last.
local function sitemap_order(crawl)
  if crawl.stats.pages + crawl.stats.queued >= crawl.settings.max_pages then return math.huge end
  return crawl.settings.breadth_first == 1 and 0.5 or SITEMAP_RANK
end

local function is_at_limit(domain)
  return domain.pages + domain.in_flight >= domain.crawl.settings.max_domain_pages
end

-- Whether a page or sitemap that goes before this rank has yet to end.
local function has_earlier(domain, rank)
  for other, level in pairs(domain.levels) do
    local order = other == SITEMAP_RANK and sitemap_order(domain.crawl) or other
    if other > ORIGIN_RANK and order < rank and level.waiting + level.open > 0 then return true end
  end
  return false
end

-- The rank to serve next. Or nil, and the reason why there is none.
local function next_rank(domain)
  local settings = domain.crawl.settings
  local best, best_order, barrier = nil, nil, math.huge
  for rank, level in pairs(domain.levels) do
    local order = rank == SITEMAP_RANK and sitemap_order(domain.crawl) or rank
    if level.waiting > 0 and (not best or order < best_order) then best, best_order = rank, order end
    local holds_back = rank == ORIGIN_RANK or (settings.breadth_first == 1 and rank ~= PREFETCH_RANK)
    if level.open > 0 and order < barrier and holds_back then barrier = order end
  end
  if not best then return nil, 'empty' end
  if best ~= ORIGIN_RANK and is_at_limit(domain) then return nil, 'max_pages_per_domain' end
  if best_order > barrier then return nil, barrier == ORIGIN_RANK and 'robots' or 'depth' end
  return best
end

local function format(domain)
  local level_rows
  for _, level in pairs(domain.levels) do
    if level.waiting + level.open > 0 then
      level_rows = level_rows and level_rows .. ' ' .. level_row.format(level) or level_row.format(level)
    end
  end
  domain.level_rows = level_rows or ''
  return domain_row.format(domain)
end

local function save(crawl)
  local rows, backlog, emptied = {}, {}, {}
  for name, domain in pairs(crawl.domains) do
    if domain.changed then
      rows[#rows + 1] = name
      rows[#rows + 1] = format(domain)
      local queued = unfinished(domain) - domain.in_flight
      if queued == 0 then
        emptied[#emptied + 1] = name
      else
        backlog[#backlog + 1] = base.integer(queued)
        backlog[#backlog + 1] = name
      end
    end
  end
  base.call_with_all('HSET', crawl.keys.domains, rows)
  base.call_with_all('ZREM', crawl.keys.backlog, emptied)
  for first = 1, #backlog, BACKLOG_SIZE do -- in steps, so that the set stays small enough to be compact
    if call('ZADD', crawl.keys.backlog, unpack(backlog, first, math.min(first + BACKLOG_SIZE - 1, #backlog))) > 0 then
      call('ZREMRANGEBYRANK', crawl.keys.backlog, '0', base.integer(-BACKLOG_SIZE - 1))
    end
  end
end

return {
  load = load, level_of = level_of, unfinished = unfinished, is_at_limit = is_at_limit, has_earlier = has_earlier,
  next_rank = next_rank, save = save, PREFETCH_RANK = PREFETCH_RANK,
}
