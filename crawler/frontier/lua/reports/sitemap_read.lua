-- Store a sitemap's record and end its lease.
--
-- Arguments:
--   packed_record: bytes

local crawls = require('lib.crawls')
local leases = require('lib.leases')

return function(lease, report)
  crawls.emit(lease.crawl, report.packed_record)
  leases.finish(lease, report.lease_sent)
end
