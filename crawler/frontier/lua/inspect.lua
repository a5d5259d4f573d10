-- One consistent look at a crawl.
--
-- Arguments:
--   crawl: text
--   domains: integer       How many to describe, of those with most URLs waiting.
-- Results:
--   now: integer
--   clock_offset: integer  How far that is ahead of the wall clock.
--   stats: hash
--   examples: hash
--   unwritten: integer     Records in the results stream.
--   obstacle: text?        What stops the whole crawl.
--   overdue_ms: integer    How long its most overdue domain has waited.
--   domains: DomainLook[]
--   fault: text?           The error that cut the look short.
-- DomainLook:
--   domain: text
--   queued: integer
--   in_flight: integer
--   pages: integer
--   waits_for: text
--   wait_ms: integer
--   delay_ms: integer
-- Flags: no-writes

local base = require('lib.base')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local faults = require('lib.faults')
local keys = require('keys')
local paces = require('lib.paces')

local call, now = redis.call, base.now

-- What the domain waits for, and for how much longer if that is known.
local function waits_for(domain, pace)
  local settings = domain.crawl.settings
  local rank, why = domains.next_rank(domain)
  if why == 'robots' and domain.failures > 0 then return 'probe' end
  if not rank then return why == 'empty' and 'retry' or why end
  if domain.address_turn > now then return 'address', domain.address_turn - now end
  local at, obstacle = paces.obstacle(domain, pace)
  if not at then return 'worker' end
  if obstacle == 'slots' then return obstacle end
  local delay = paces.delay_of(domain, pace)
  local left = pace.holder and delay or at - now
  if left > delay * (1 + settings.jitter) + 2 then
    return pace.paused_until >= at and 'retry_after' or 'other_delay', left
  end
  if delay == settings.delay or delay == settings.common_delay then return 'delay', left end
  return delay == domain.crawl_delay and 'crawl_delay' or 'slowdown', left
end

local function look_at_domain(crawl, name)
  local domain, pace = domains.load(crawl, name), paces.load(name)
  local own, applies = paces.own_pace(domain)
  local delay_ms = math.max(crawl.settings.delay, paces.delay_of(domain, pace))
  if applies and paces.obstacle(domain, own) then pace = own end
  local what, left = waits_for(domain, pace)
  return {
    domain = name, queued = domains.unfinished(domain) - domain.in_flight, in_flight = domain.in_flight,
    pages = domain.pages, waits_for = what, wait_ms = left or 0, delay_ms = delay_ms,
  }
end

return function(args)
  local crawl_keys = keys.of(args.crawl)
  if call('EXISTS', crawl_keys.settings, crawl_keys.stats) == 0 then faults.raise('NOCRAWL', args.crawl) end
  local look = { now = now, clock_offset = base.clock_offset, stats = {}, examples = {}, unwritten = 0, overdue_ms = 0, domains = {} }
  faults.attempt(args.crawl, function()
    look.stats = call('HGETALL', crawl_keys.stats)
    if #look.stats == 0 then error('the crawl has no stats') end
    look.unwritten = call('XLEN', crawl_keys.results)
    look.examples = call('HGETALL', crawl_keys.examples)
    local crawl = crawls.load(args.crawl) or error('the crawl has no settings')
    look.obstacle = crawls.obstacle(crawl)
    look.overdue_ms = math.max(now - base.first_score(crawl_keys.due), 0)
    if args.domains == 0 then return end
    for i, name in ipairs(call('ZREVRANGE', crawl_keys.backlog, '0', base.integer(args.domains - 1))) do
      look.domains[i] = look_at_domain(crawl, name)
    end
  end)
  look.fault = faults.causes[args.crawl]
  return look
end
