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

local base = require('lib.base')
local demands = require('lib.demand')
local keys = require('keys')
local leases = require('lib.leases')
local order = require('lib.order')
local transaction = require('lib.transaction')

local call, now = redis.call, base.now
local IDLE_MS, LAPSES_A_CALL = '500', '500'
local SHARING_WAIT_MS, LONGEST_WAIT_MS = 10, 60000
local READ_AHEAD, WAITING_A_SLOT, SLOT_KEPT_MS = 1000, 4, 250
local ACCEPTED, LOST = {}, { lease_lost = true }

-- A lease that has waited long for its turn frees its slot, unless so many do that their pages would pile up.
local function give_up_slot(lease, report)
  local is_long = now - lease.claimed_at > SLOT_KEPT_MS
  if is_long and lease.has_slot and lease.domain.in_flight <= WAITING_A_SLOT * lease.crawl.settings.concurrency then
    leases.keep_without_slot(lease, report.lease_sent)
  end
end

-- Returns the receipts, and how many leases the reports have ended.
local function commit(reports)
  local receipts, ended, ids, waiting = {}, 0, {}, {}
  for i = 1, math.min(#reports, READ_AHEAD) do
    if reports[i].lease_id ~= ids[#ids] then ids[#ids + 1] = reports[i].lease_id end
  end
  leases.load_all(ids)
  -- Once one of a lease's reports must wait its turn, so must the rest. `waiting` has their indexes.
  local function apply(i)
    local id = reports[i].lease_id
    local lease = leases.find(id)
    receipts[i] = waiting[id] and order.WAIT or LOST
    if lease and not waiting[id] then
      local ok, receipt = leases.attempt(lease, require(reports[i].module), reports[i])
      if ok then receipts[i] = receipt or ACCEPTED end
      if not leases.find(id) then ended = ended + 1 end
    end
    if receipts[i] == order.WAIT then
      waiting[id] = waiting[id] or {}
      table.insert(waiting[id], i)
    end
    return lease
  end
  for i = 1, #reports do
    local lease = apply(i)
    local id = lease and lease.domain and next(waiting) and order.first(lease.domain)
    while id and waiting[id] do -- its turn has come within this batch
      local indexes, last_id = waiting[id], id
      waiting[id] = nil
      for _, at in ipairs(indexes) do apply(at) end
      id = order.first(lease.domain)
      if id == last_id then break end
    end
  end
  for id, indexes in pairs(waiting) do
    local lease = leases.find(id)
    if lease then leases.attempt(lease, give_up_slot, reports[indexes[1]]) end
  end
  return receipts, ended
end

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

local function claim(args, ended, lapsed)
  local demand, idle_key = args.demand, keys.idle(args.group)
  if demand.wanted <= 0 then return {} end
  local idle_worker = call('MGET', idle_key)[1]
  local share = idle_worker and idle_worker ~= args.worker_id and fair_share(demand, ended)
  if share then base.wake_workers(idle_worker) end
  local wanted = share or demand.wanted
  if wanted <= 0 then return {}, true end
  math.randomseed(args.random % 2147483647)
  local first = not args.reports[1] and not lapsed and demands.ready_crawls(demand, 1)
  local is_quiet = first and (not first[1] or first[1].at > now) -- spares an idle worker's poll the claim
  local id_prefix = args.worker_id .. '.' .. base.integer(args.random) .. '.'
  local grants = is_quiet and {} or require('lib.claim')(demand, wanted, id_prefix)
  if demand.held + #grants == 0 then
    if idle_worker ~= args.worker_id then call('SET', idle_key, args.worker_id, 'PX', IDLE_MS) end
  elseif idle_worker == args.worker_id then
    call('DEL', idle_key)
  end
  return grants, share
end

return function(args)
  demands.prepare(args.demand)
  local receipts, ended, grants, sharing
  transaction.run(function()
    receipts, ended = commit(args.reports)
    local lapsed = call('ZRANGEBYSCORE', keys.EXPIRIES, '-inf', base.now_text, 'LIMIT', '0', LAPSES_A_CALL)
    for _, id in ipairs(lapsed) do leases.revoke(id, true) end
    grants, sharing = claim(args, ended, #lapsed > 0)
  end)
  local first = demands.ready_crawls(args.demand, 1)[1]
  local wait_ms = first and math.min(first.at - now, LONGEST_WAIT_MS) or LONGEST_WAIT_MS
  return {
    receipts = receipts,
    grants = grants,
    wait_ms = math.max(wait_ms, sharing and SHARING_WAIT_MS or 0),
    finished = not first and not demands.has_leases_out(args.demand),
  }
end
