-- End a prefetch: keep its recording, and offer its links to be prefetched in turn. See lib/prefetch.lua.
--
-- Arguments:
--   recording: bytes?
--   links: Link[]

local leases = require('lib.leases')
local prefetch = require('lib.prefetch')

return function(lease, report)
  prefetch.keep(lease, report.recording)
  prefetch.offer_links(lease, report.links)
  leases.finish(lease, report.lease_sent)
end
