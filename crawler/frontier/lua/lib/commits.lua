-- Applying one exchange's reports. Those that come before their turn are applied as soon as it has come.

local leases = require('lib.leases')
local turn = require('lib.turn')

local READ_AHEAD = 1000
local ACCEPTED, LOST = {}, { lease_lost = true }

local function load_leases(reports)
  local ids = {}
  for i = 1, math.min(#reports, READ_AHEAD) do
    if reports[i].lease_id ~= ids[#ids] then ids[#ids + 1] = reports[i].lease_id end
  end
  leases.load_all(ids)
end

local function awaited_by(lease)
  return turn.awaited(lease.domain)
end

local function hold(lease, sent)
  leases.hold(lease, sent)
  return { must_wait = true, awaited = turn.awaited(lease.domain) }
end

-- The receipts that are worth sending, each with its report's place.
local function exceptions(receipts)
  local found = {}
  for i, receipt in ipairs(receipts) do
    if receipt ~= ACCEPTED then
      found[#found + 1] = {
        report = i, lease_lost = receipt.lease_lost, duplicate_of = receipt.duplicate_of,
        must_wait = receipt.must_wait, awaited = receipt.awaited,
      }
    end
  end
  return found
end

-- Returns the receipts of the reports that were not simply accepted, and how many leases the reports have ended.
return function(reports)
  local receipts, ended = {}, 0
  local waiting = {} -- by lease id, the indexes of its reports from the first that must wait
  local waiting_ids = {} -- by domain and entry

  local function apply(i)
    local id = reports[i].lease_id
    local lease = leases.find(id)
    receipts[i] = LOST
    if waiting[id] then
      table.insert(waiting[id], i)
    elseif lease then
      local ok, receipt = leases.attempt(lease, reports[i].apply, reports[i])
      if ok and receipt == turn.WAIT then
        waiting[id], waiting_ids[lease.domain] = { i }, waiting_ids[lease.domain] or {}
        waiting_ids[lease.domain][lease.entry] = id
      elseif ok then
        receipts[i] = receipt or ACCEPTED
      end
      if not leases.find(id) then ended = ended + 1 end
    end
  end

  -- Apply the reports that a domain's last ending has let through, and those that these let through.
  local function apply_those_in_turn(ids)
    local lease = leases.find(select(2, next(ids)))
    if not lease then return end
    local ok, entry = leases.attempt(lease, awaited_by)
    while ok and ids[entry] do
      local id = ids[entry]
      local indexes = waiting[id]
      ids[entry], waiting[id] = nil, nil
      for _, i in ipairs(indexes) do apply(i) end
      if waiting[id] then return end
      ok, entry = leases.attempt(lease, awaited_by)
    end
  end

  load_leases(reports)
  for i = 1, #reports do apply(i) end
  for _, ids in pairs(waiting_ids) do apply_those_in_turn(ids) end
  for id, indexes in pairs(waiting) do
    local lease = leases.find(id)
    local ok, receipt = false, nil
    if lease then ok, receipt = leases.attempt(lease, hold, reports[indexes[1]].lease_sent) end
    for _, i in ipairs(indexes) do receipts[i] = ok and receipt or LOST end
  end
  return exceptions(receipts), ended
end
