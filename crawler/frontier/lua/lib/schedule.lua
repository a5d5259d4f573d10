-- When a claim should next look at each domain of a crawl and at the crawl itself, and when it ends.

local base = require('lib.base')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local keys = require('keys')
local ready = require('lib.ready')

local call, integer, now = redis.call, base.integer, base.now
local RATE_WINDOW_MS = 5000
local CREDIT_POLL_MS = 100

-- Have a claim look at the domain no later than `at`. This takes effect with write_wakes.
local function wake(crawl, domain_name, at)
  local woken = crawl.wakes[domain_name]
  if not woken or at < woken then crawl.wakes[domain_name] = at end
end

local function write_wakes(crawl)
  if not next(crawl.wakes) then return end
  local scored = {}
  for name, at in pairs(crawl.wakes) do
    scored[#scored + 1] = at == now and base.now_text or integer(at)
    scored[#scored + 1] = name
  end
  crawl.wakes = {}
  base.call_with_all('ZADD', crawl.keys.due, scored, 'LT')
end

local function postpone(domain, at)
  domain.crawl.wakes[domain.name] = nil
  call('ZADD', domain.crawl.keys.due, integer(at), domain.name)
end

-- Leave the domain alone until something wakes it.
local function park(domain)
  domain.crawl.wakes[domain.name] = nil
  call('ZREM', domain.crawl.keys.due, domain.name)
end

-- The names of the domains that are due, those that have waited longest first.
local function due_domains(crawl, most)
  write_wakes(crawl)
  return call('ZRANGEBYSCORE', crawl.keys.due, '-inf', base.now_text, 'LIMIT', '0', integer(most))
end

local function stop_reason(crawl, next_work)
  local stats = crawl.stats
  if stats.leases > 0 or stats.seeding_until > now then return nil end
  if stats.queued == 0 and stats.chores == 0 then
    if (stats['skipped:domain_limit'] or 0) > 0 then return 'max_pages_per_domain' end
    return (stats['skipped:depth'] or 0) > 0 and 'max_depth' or 'finished'
  end
  if stats.pages >= crawl.settings.max_pages then return 'max_pages' end
  if next_work == math.huge then -- only a domain at its limit stays parked with entries waiting
    if call('SCARD', crawl.keys.capped) == 0 then error('entries are waiting, but no domain has any') end
    return 'max_pages_per_domain'
  end
  if crawl.account and crawl.account.credits <= 0 then return 'out_of_credits' end
end

-- Keep two samples of the page count, from which `status` works out a recent rate.
local function sample_rate(crawl)
  local stats = crawl.stats
  if now - stats.sample_at < RATE_WINDOW_MS then return end
  local fresh = now - stats.sample_at < 4 * RATE_WINDOW_MS
  crawls.set(crawl, 'rate_at', fresh and stats.sample_at or now)
  crawls.set(crawl, 'rate_pages', fresh and stats.sample_pages or stats.pages)
  crawls.set(crawl, 'sample_at', now)
  crawls.set(crawl, 'sample_pages', stats.pages)
end

local function list_as_ready(crawl, at)
  local obstacle = crawls.obstacle(crawl)
  if obstacle == 'credits' then
    at = now + CREDIT_POLL_MS
  elseif obstacle == 'local_fault' then
    at = crawl.stats.held_until
  elseif obstacle then
    at = math.huge
  end
  if crawl.stats.seeding_until > now and crawls.is_live(crawl) then at = math.min(at, crawl.stats.seeding_until) end
  if at == math.huge then
    ready.unlist(crawl) -- whatever lifts the obstacle loads the crawl, and so comes here
  else
    ready.list(crawl, math.max(at, now))
  end
end

local function end_crawl(crawl, reason)
  local is_cut_by_limit = reason == 'max_pages' or reason == 'out_of_credits'
  local shortfall = not is_cut_by_limit and coverage.shortfall(crawl)
  crawls.set(crawl, 'status', reason == 'out_of_credits' and reason or 'completed')
  crawls.set(crawl, 'stop_reason', shortfall and 'incomplete' or reason)
  crawls.set(crawl, 'incomplete_reason', shortfall or '')
  call('UNLINK', crawl.keys.prefetches, crawl.keys.recordings)
  if crawl.stats.recordings or crawl.stats.recorded_bytes then
    crawls.set(crawl, 'recordings', 0)
    crawls.set(crawl, 'recorded_bytes', 0)
  end
  if crawl.stats.active_at > crawl.stats.ended_at then crawls.set(crawl, 'ended_at', now) end
end

-- End the crawl if nothing is left, and note when a claim should next look at it.
local function settle(crawl)
  if crawl.changed.leases then
    crawls.set(crawl, 'active_at', now)
    sample_rate(crawl)
  end
  write_wakes(crawl)
  local next_work = math.min(base.first_score(crawl.keys.due), base.first_score(crawl.keys.delayed))
  local reason = crawls.is_live(crawl) and stop_reason(crawl, next_work)
  if reason then end_crawl(crawl, reason) end
  list_as_ready(crawl, next_work)
  if crawl.settings.drainer == 'sink' and (crawl.changed.status or crawl.changed.leases) then
    call('SADD', keys.UNDRAINED, crawl.name)
  end
end

return {
  wake = wake, postpone = postpone, park = park, due_domains = due_domains, settle = settle,
}
