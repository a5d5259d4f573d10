-- One crawl's queue for one domain.
--
-- All domains share the crawl's one sorted set. A score is a rank (9 bits) plus a fraction made of
-- the domain's number (24 bits) and an arrival counter (20 bits), which fills a double exactly. So
-- a domain's next entry of a rank is the head of a score range, whatever waits elsewhere.
--
-- Chores (robots.txt, probes, sitemaps) are not pages. They have negative ranks and a set of their own.

local ROBOTS, SITEMAP = -2, -1
local DOMAINS, ARRIVALS = 2 ^ 24, 2 ^ 20
local BACKLOG_SIZE = 100

-- `ranks` holds, for each rank in use, how many entries are waiting and how many are open (leased
-- or delayed). Returns nil only when the crawl has run out of domain numbers.
local function load_domain(crawl, name)
  local domain = crawl.domains[name]
  if domain then return domain end
  local row = {}
  for number in string.gmatch(call('HGET', crawl.prefix .. 'domains', name) or '', '%S+') do
    row[#row + 1] = tonumber(number)
  end
  if #row == 0 then
    if crawl.stats.domains >= DOMAINS then return nil end
    row = { crawl.stats.domains, 0, 0, 0, 0 }
    count(crawl, 'domains', 1)
  end
  domain = {
    crawl = crawl, name = name, ranks = {},
    number = row[1], pages = row[2], in_flight = row[3], failures = row[4], crawl_delay = row[5],
  }
  for i = 6, #row, 4 do
    domain.ranks[row[i]] = { waiting = row[i + 1], open = row[i + 2], arrivals = row[i + 3] }
  end
  crawl.domains[name] = domain
  return domain
end

local function rank_of(domain, rank)
  domain.changed = true
  if not domain.ranks[rank] then domain.ranks[rank] = { waiting = 0, open = 0, arrivals = 0 } end
  return domain.ranks[rank]
end

-- Pages of this domain that are waiting, delayed or leased.
local function unfinished(domain)
  local total = 0
  for rank, level in pairs(domain.ranks) do
    if rank >= 0 then total = total + level.waiting + level.open end
  end
  return total
end

-- The sorted set for a rank, and the lowest score of this domain's range in it.
local function range_of(domain, rank)
  local fraction = domain.number / DOMAINS
  if rank < 0 then return domain.crawl.prefix .. 'chores', rank - ROBOTS + fraction end
  return domain.crawl.prefix .. 'frontier', rank + fraction
end

local function exact(score)
  return string.format('%.17g', score)
end

-- Have a claim look at the domain no later than `at`.
local function wake(domain, at)
  if domain.woken and domain.woken <= at then return end
  domain.woken = at
  call('ZADD', domain.crawl.prefix .. 'due', 'LT', at, domain.name)
end

local function postpone(domain, at)
  domain.woken = at
  call('ZADD', domain.crawl.prefix .. 'due', at, domain.name)
end

-- Leave the domain alone until something wakes it.
local function park(domain)
  domain.woken = nil
  call('ZREM', domain.crawl.prefix .. 'due', domain.name)
end

local function push(domain, rank, entry, front)
  local level = rank_of(domain, rank)
  level.waiting = level.waiting + 1
  if not front then level.arrivals = math.min(level.arrivals + 1, ARRIVALS - 1) end
  local key, low = range_of(domain, rank)
  call('ZADD', key, exact(low + (front and 0 or level.arrivals) / ARRIVALS / DOMAINS), entry)
  wake(domain, now)
end

local function push_later(domain, rank, entry, at)
  local level = rank_of(domain, rank)
  level.open = level.open + 1
  call('ZADD', domain.crawl.prefix .. 'delayed', at, rank .. ' ' .. domain.name .. ' ' .. entry)
end

local function peek(domain, rank)
  local key, low = range_of(domain, rank)
  return call('ZRANGEBYSCORE', key, exact(low), '+inf', 'LIMIT', '0', '1')[1]
end

-- Sitemaps are read after the seeds and before the first links, so that depths do not depend on
-- timing. Once the page limit is within reach of what is queued, they can wait until last.
local function order_of(crawl, rank)
  if rank ~= SITEMAP then return rank end
  if crawl.stats.pages + crawl.stats.queued >= crawl.settings.max_pages then return math.huge end
  return crawl.settings.breadth_first == 1 and 0.5 or rank
end

-- The rank to serve next, or nil and the reason why there is none.
local function next_rank(domain)
  local crawl = domain.crawl
  local best, best_order, barrier = nil, nil, math.huge
  for rank, level in pairs(domain.ranks) do
    local order = order_of(crawl, rank)
    if level.waiting > 0 and (not best or order < best_order) then best, best_order = rank, order end
    if level.open > 0 and (rank == ROBOTS or crawl.settings.breadth_first == 1) then
      barrier = math.min(barrier, order)
    end
  end
  if not best then return nil, 'empty' end
  if best ~= ROBOTS and domain.pages + domain.in_flight >= crawl.settings.max_domain_pages then
    return nil, 'max_pages_per_domain'
  end
  if best_order > barrier then return nil, barrier == ROBOTS and 'robots' or 'depth' end
  return best
end

local function save_domains(crawl)
  local backlog, grown = crawl.prefix .. 'backlog', false
  for name, domain in pairs(crawl.domains) do
    if domain.changed then
      local row = string.format(
        '%d %d %d %d %d', domain.number, domain.pages, domain.in_flight, domain.failures, domain.crawl_delay)
      for rank, level in pairs(domain.ranks) do
        if level.waiting + level.open > 0 then
          row = row .. string.format(' %d %d %d %d', rank, level.waiting, level.open, level.arrivals)
        end
      end
      call('HSET', crawl.prefix .. 'domains', name, row)
      local queued = unfinished(domain) - domain.in_flight
      if queued == 0 then
        call('ZREM', backlog, name)
      elseif call('ZADD', backlog, queued, name) == 1 then
        grown = true
      end
    end
  end
  if grown then call('ZREMRANGEBYRANK', backlog, 0, -BACKLOG_SIZE - 1) end
end
