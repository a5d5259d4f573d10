-- Queue a page's or a sitemap's links, or count them as skipped.
--
-- Arguments:
--   links: Link[]
--   lease.keeps_order: flag

local links = require('lib.links')
local turn = require('lib.turn')

return function(lease, report)
  local receipt = turn.check(lease, report)
  if receipt == turn.WAIT then require('lib.prefetch').note_waiting_links(lease, report.links) end
  if receipt then return receipt end
  -- shapes.lua needs the new links, should the page turn out to be a miss.
  lease.found = links.admit(lease.crawl, report.links, lease.found or {})
end
