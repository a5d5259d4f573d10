-- Queue a page's or a sitemap's links, or count them as skipped.
--
-- Arguments:
--   links: Link[]
--   lease.is_overdue: flag

local links = require('lib.links')
local order = require('lib.order')

return function(lease, report)
  -- Where there may be misses, it matters which page is the first to have a link.
  local may_miss = lease.domain.has_misses or string.find(lease.entry, '?', 1, true)
  if may_miss and order.must_wait(lease, report) then return order.WAIT end
  local found = lease.found or {} -- for shapes.lua, should the page turn out to be a miss
  for i = 1, #report.links do
    if links.admit(lease.crawl, report.links[i]) then found[#found + 1] = report.links[i].url end
  end
  lease.found = found
end
