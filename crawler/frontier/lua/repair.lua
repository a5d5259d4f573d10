-- One step of making a failed crawl's counters agree with its sets. It must have no leases out.
--
-- The first steps queue every entry that is stranded or delayed, the next ones count the domains'
-- queues, and the last one sets the totals.
--
-- Arguments:
--   crawl: text
--   cursor: text   '0' at first, and then what the last step gave.
-- Results:
--   cursor: text
--   done: flag
-- Flags: allow-oom

local base = require('lib.base')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local lease_row = require('rows.lease')
local order = require('lib.order')
local queue = require('lib.queue')
local schedule = require('lib.schedule')
local transaction = require('lib.transaction')

local call = redis.call

local function queue_stranded(crawl)
  for _, row in ipairs(call('HVALS', crawl.keys.stranded)) do
    local lease = lease_row.parse(row)
    if lease.rank ~= domains.PREFETCH_RANK then
      queue.push(domains.load(crawl, lease.domain_name), lease.rank, lease.entry, true)
    end
  end
  call('DEL', crawl.keys.stranded)
end

local function recount_domain(crawl, name)
  local domain = domains.load(crawl, name)
  for rank, level in pairs(domain.levels) do level.waiting, level.open = queue.length(domain, rank), 0 end
  domain.in_flight, domain.changed = 0, true
  crawls.set(crawl, 'domains', math.max(crawl.stats.domains, domain.number + 1))
  schedule.wake(crawl, name, base.now)
end

local function recount_totals(crawl)
  local stats = crawl.stats
  crawls.set(crawl, 'queued', call('ZCARD', crawl.keys.frontier))
  crawls.set(crawl, 'chores', call('ZCARD', crawl.keys.site_files))
  crawls.set(crawl, 'in_flight', 0)
  crawls.set(crawl, 'leases', 0)
  crawls.set(crawl, 'held', 0)
  order.clear(crawl)
  crawls.set(crawl, 'discovered', stats.queued + stats.pages + stats.discarded)
  if call('XLEN', crawl.keys.results) == 0 then crawls.set(crawl, 'unwritten_bytes', 0) end
  crawls.set(crawl, 'needs_repair', 0)
end

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    if crawl.stats.needs_repair ~= 1 then return { cursor = '0', done = true } end -- another caller has done it
    queue_stranded(crawl)
    if queue.promote(crawl, '+inf') > 0 then return { cursor = '0' } end
    local cursor, rows = unpack(call('HSCAN', crawl.keys.domains, args.cursor, 'COUNT', '500'))
    for i = 1, #rows, 2 do recount_domain(crawl, rows[i]) end
    if cursor == '0' then recount_totals(crawl) end
    return { cursor = cursor, done = cursor == '0' }
  end)
end
