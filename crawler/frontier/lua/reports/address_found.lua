-- Keep a host's IP address, and put the entry back so that it waits for room there.
--
-- Arguments:
--   origin: text
--   address: text

local leases = require('lib.leases')
local origins = require('lib.origins')

return function(lease, report)
  require('lib.addresses').remember(origins.host_of(report.origin), report.address)
  lease.crawl.origins = {} -- any that were read lack the address
  leases.requeue(lease, false, {})
end
