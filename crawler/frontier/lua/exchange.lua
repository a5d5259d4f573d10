-- A worker's one round trip: commit what became of its leases, take back lapsed ones, claim more.
--
-- Arguments:
--   worker_id: text
--   random: integer       Makes the ids of this call's leases unique, and seeds the jitter.
--   group: text           The same for workers that serve the same crawls.
--   demand: Demand
--   reports: Report[]     See the files in reports/.
-- Results:
--   receipts: Receipt[]   One for each report.
--   grants: Grant[]
--   wait_ms: integer      How long until more is due.
--   finished: flag        No crawl that this worker serves has anything due or leased.
-- Receipt:
--   lease_lost: flag
--   duplicate_of: text?
--   must_wait: flag
--   awaited: text?

local base = require('lib.base')
local commit = require('lib.commits')
local demands = require('lib.demand')
local keys = require('keys')
local leases = require('lib.leases')
local transaction = require('lib.transaction')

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

-- Returns the grants, and any time that the worker should wait even if more is due.
local function claim(args, ended, lapsed)
  local demand, idle_key = args.demand, keys.idle(args.group)
  if demand.wanted <= 0 then return {} end
  local idle_worker = call('MGET', idle_key)[1]
  local share = idle_worker and idle_worker ~= args.worker_id and fair_share(demand, ended)
  if share then base.wake_workers(idle_worker) end
  local wanted = share or demand.wanted
  if wanted <= 0 then return {}, SHARING_WAIT_MS end
  math.randomseed(args.random % 2147483647)
  local first = not args.reports[1] and not lapsed and demands.ready_crawls(demand, 1)
  local is_quiet = first and (not first[1] or first[1].at > now) -- spares an idle worker's poll the claim
  local id_prefix = args.worker_id .. '.' .. base.integer(args.random) .. '.'
  local grants, is_held_back = {}, false
  if not is_quiet then grants, is_held_back = require('lib.claim')(demand, wanted, id_prefix) end
  if demand.held + #grants == 0 then
    if idle_worker ~= args.worker_id then call('SET', idle_key, args.worker_id, 'PX', IDLE_MS) end
  elseif idle_worker == args.worker_id then
    call('DEL', idle_key)
  end
  return grants, (is_held_back and HELD_BACK_WAIT_MS) or (share and SHARING_WAIT_MS)
end

return function(args)
  demands.prepare(args.demand)
  local receipts, ended, grants, least_wait_ms
  transaction.run(function()
    receipts, ended = commit(args.reports)
    local lapsed = call('ZRANGEBYSCORE', keys.EXPIRIES, '-inf', base.now_text, 'LIMIT', '0', LAPSES_A_CALL)
    for _, id in ipairs(lapsed) do leases.revoke(id, true) end
    grants, least_wait_ms = claim(args, ended, #lapsed > 0)
  end)
  local first = demands.ready_crawls(args.demand, 1)[1]
  local wait_ms = first and math.min(first.at - now, LONGEST_WAIT_MS) or LONGEST_WAIT_MS
  return {
    receipts = receipts,
    grants = grants,
    wait_ms = math.max(wait_ms, least_wait_ms or 0),
    finished = not first and not demands.has_leases_out(args.demand),
  }
end
