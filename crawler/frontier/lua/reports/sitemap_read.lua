-- Store a sitemap's record and end its lease.
--
-- Arguments:
--   packed_record: bytes   Empty if the crawl keeps no records of sitemaps.

local crawls = require('lib.crawls')
local leases = require('lib.leases')

return function(lease, report)
  if report.packed_record ~= '' then crawls.emit(lease.crawl, report.packed_record) end
  leases.finish(lease, report.lease_sent)
end
