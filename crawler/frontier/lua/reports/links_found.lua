-- Queue a page's or a sitemap's links, or count them as skipped.
--
-- Arguments:
--   links: Link[]

local links = require('lib.links')

return function(lease, report)
  local found = lease.found or {} -- for shapes.lua, should the page turn out to be a miss
  for i = 1, #report.links do
    if links.admit(lease.crawl, report.links[i]) then found[#found + 1] = report.links[i].url end
  end
  lease.found = found
end
