-- Take back leases at once, without waiting for them to lapse.
--
-- Arguments:
--   worker_id: text?   Only this worker's.
--   crawl: text?       Only this crawl's.
--   crashed: flag      The worker crashed, which counts against the entries that it held.
-- Flags: allow-oom

local keys = require('keys')
local leases = require('lib.leases')
local transaction = require('lib.transaction')

local function is_meant(args, id)
  if args.worker_id and string.sub(id, 1, #args.worker_id + 1) ~= args.worker_id .. '.' then return false end
  if not args.crawl then return true end
  local lease = leases.find(id)
  return lease and lease.crawl_name == args.crawl
end

return function(args)
  transaction.run(function()
    for _, id in ipairs(redis.call('HKEYS', keys.LEASES)) do
      if is_meant(args, id) then leases.revoke(id, args.crashed) end
    end
  end)
end
