-- A lease's page goes to the browser, so its slot may be lent. See lib/loans.lua.
--
-- Arguments:
--   lease_id: text
--   sent: flag       Its own request has left.
-- Results:
--   live: flag
-- Flags: allow-oom

local leases = require('lib.leases')
local loans = require('lib.loans')
local paces = require('lib.paces')
local transaction = require('lib.transaction')

return function(args)
  return transaction.run(function()
    local lease = leases.find(args.lease_id)
    if lease and lease.has_slot then
      paces.release_tokens(lease, args.sent)
      loans.begin_render(paces.load(lease.domain_name), lease.id)
    end
    return { live = lease ~= false }
  end)
end
