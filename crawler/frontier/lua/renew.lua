-- Extend the leases that a worker lists, if they are still live.
--
-- Arguments:
--   lease_ids: text[]
-- Results:
--   live: flag[]   One for each.
-- Flags: allow-oom

local base = require('lib.base')
local constants = require('constants')
local keys = require('keys')

return function(args)
  local expiry, live = base.integer(base.now + constants.LEASE_MS), {}
  for i, id in ipairs(args.lease_ids) do
    live[i] = redis.call('ZSCORE', keys.EXPIRIES, id) ~= false
    if live[i] then redis.call('ZADD', keys.EXPIRIES, expiry, id) end
  end
  return { live = live }
end
