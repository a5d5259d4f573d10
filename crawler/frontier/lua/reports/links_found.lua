-- Queue a page's or a sitemap's links, or count them as skipped.
--
-- Arguments:
--   links: Link[]

local links = require('lib.links')

return function(lease, report)
  for i = 1, #report.links do links.admit(lease.crawl, report.links[i]) end
end
