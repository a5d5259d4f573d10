-- The response is in, and slow work on it should not keep the domain's slot.

local leases = require('lib.leases')

return function(lease, report)
  leases.keep_without_slot(lease, report.lease_sent)
end
