-- One consistent look at a crawl.
--
-- Arguments: the crawl, and how many of the domains with most URLs waiting to describe.
-- Returns: nil if there is no such crawl, or { now, its stats and remarks as flat lists,
--   records undrained, what stops the whole crawl or '', ms that its most overdue domain has waited,
--   { domain, queued, in flight, pages, what it waits for, ms left, its delay in ms } ... }
-- uses: crawl domain pace
-- flags: no-writes

local crawl, shown = load_crawl(take()), tonumber(take())
if not crawl then return nil end

local function waits_for(domain, pace)
  local rank, why = next_rank(domain)
  if why == 'robots' and domain.failures > 0 then return 'probe', 0 end
  if not rank then return why == 'empty' and 'retry' or why, 0 end
  local at, obstacle = pace_obstacle(domain, pace)
  if not at then return 'worker', 0 end
  if obstacle == 'slots' then return obstacle, 0 end
  local delay = delay_of(domain, pace)
  local left = pace.holder and delay or at - now
  if left > delay * (1 + crawl.settings.jitter) + 2 then return 'retry_after', left end
  if delay == crawl.settings.delay then return 'delay', left end
  return delay == domain.crawl_delay and 'crawl_delay' or 'slowdown', left
end

local domains = {}
if shown > 0 then
  for _, name in ipairs(call('ZREVRANGE', crawl.prefix .. 'backlog', 0, shown - 1)) do
    local domain, pace = load_domain(crawl, name), load_pace(name)
    local what, left = waits_for(domain, pace)
    local queued = unfinished(domain) - domain.in_flight
    domains[#domains + 1] = { name, queued, domain.in_flight, domain.pages, what, left, delay_of(domain, pace) }
  end
end

local prefix = crawl.prefix
return {
  now, call('HGETALL', prefix .. 'stats'),
  call('HGETALL', prefix .. 'remarks'), call('XLEN', prefix .. 'results'), crawl_obstacle(crawl) or '',
  math.max(now - first_score(prefix .. 'due'), 0), domains,
}
