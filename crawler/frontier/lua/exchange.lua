-- A worker's one round trip: commit what became of its leases, take back lapsed ones, claim more.
--
-- Arguments:
--   worker_id: text
--   random: integer       Makes the ids of this call's leases unique, and seeds the jitter.
--   group: text           The same for workers that serve the same crawls.
--   demand: Demand
--   reports: Report[]     See the files in reports/.
-- Results:
--   receipts: Receipt[]   One for each report that was not simply accepted.
--   grants: Grant[]
--   wait_ms: integer      How long until more is due.
--   finished: flag        No crawl that this worker serves has anything due or leased.
-- Receipt:
--   report: integer       Its place among the reports, from 1.
--   lease_lost: flag
--   duplicate_of: text?
--   must_wait: flag
--   awaited: text?

local base = require('lib.base')
local demands = require('lib.demand')
local keys = require('keys')

local call, now = redis.call, base.now
local IDLE_MS, LAPSES_A_CALL = '500', '500'
local SHARING_WAIT_MS, HELD_BACK_WAIT_MS, LONGEST_WAIT_MS = 10, 50, 60000

-- Committing and claiming in one step would let a busy worker keep every slot for good. So while
-- another is idle, this one takes only half. Returns how many it may take, or nil if there is too
-- little to share.
local function fair_share(demand, ended)
  local due = 0
  for _, ready in ipairs(demands.ready_crawls(demand, 4)) do
    due = due + (tonumber(redis.pcall('ZCOUNT', keys.of(ready.name).due, '-inf', base.now_text)) or 0)
  end
  local load = demand.held + math.max(ended, due)
  if load > math.max(demand.held, 1) then return math.min(demand.wanted, math.ceil(load / 2) - demand.held) end
end

-- The worker of this one's group that has said it is idle, or false.
local function idle_worker_of(args)
  return call('MGET', keys.idle(args.group))[1]
end

local function note_idleness(args, idle_worker, grants)
  if args.demand.held + #grants == 0 then
    if idle_worker ~= args.worker_id then call('SET', keys.idle(args.group), args.worker_id, 'PX', IDLE_MS) end
  elseif idle_worker == args.worker_id then
    call('DEL', keys.idle(args.group))
  end
end

-- Returns the grants, and any time that the worker should wait even if more is due.
local function claim(args, ended)
  local demand = args.demand
  if demand.wanted <= 0 then return {} end
  local idle_worker = idle_worker_of(args)
  local share = idle_worker and idle_worker ~= args.worker_id and fair_share(demand, ended)
  if share then base.wake_workers(idle_worker) end
  local wanted = share or demand.wanted
  if wanted <= 0 then return {}, SHARING_WAIT_MS end
  math.randomseed(args.random % 2147483647)
  local id_prefix = args.worker_id .. '.' .. base.integer(args.random) .. '.'
  local grants, is_held_back = require('lib.claim')(args.worker_id, demand, wanted, id_prefix)
  note_idleness(args, idle_worker, grants)
  return grants, (is_held_back and HELD_BACK_WAIT_MS) or (share and SHARING_WAIT_MS)
end

-- `first` is the crawl that will next be due, if there is one.
local function results(args, first, receipts, grants, least_wait_ms)
  local wait_ms = first and math.min(first.at - now, LONGEST_WAIT_MS) or LONGEST_WAIT_MS
  return {
    receipts = receipts,
    grants = grants,
    wait_ms = math.max(wait_ms, least_wait_ms or 0),
    finished = not first and not demands.has_leases_out(args.demand),
  }
end

-- The results of a poll that finds nothing to do, or nil. Such a poll loads no crawl, and few modules.
local function empty_poll(args)
  local first = demands.ready_crawls(args.demand, 1)[1]
  local wants_work = args.demand.wanted > 0
  if wants_work and first and first.at <= now then return nil end
  if wants_work then note_idleness(args, idle_worker_of(args), {}) end
  base.note_time(false)
  return results(args, first, {}, {})
end

local function commit_and_claim(args, lapsed)
  local receipts, ended, grants, least_wait_ms
  require('lib.transaction').run(function()
    receipts, ended = require('lib.commits')(args.reports)
    for _, id in ipairs(lapsed) do require('lib.leases').revoke(id, true) end
    grants, least_wait_ms = claim(args, ended)
  end)
  return results(args, demands.ready_crawls(args.demand, 1)[1], receipts, grants, least_wait_ms)
end

return function(args)
  demands.prepare(args.demand)
  local lapsed = call('ZRANGEBYSCORE', keys.EXPIRIES, '-inf', base.now_text, 'LIMIT', '0', LAPSES_A_CALL)
  local is_poll = not args.reports[1] and not lapsed[1]
  return is_poll and empty_poll(args) or commit_and_claim(args, lapsed)
end
