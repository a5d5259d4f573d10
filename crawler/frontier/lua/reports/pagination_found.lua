-- Queue the other pages of a listing at this page's own depth, unless this page shows nothing new.
--
-- Arguments:
--   gist: bytes     Of the page, less its page number.
--   links: Link[]
--   lease.keeps_order: flag

local links = require('lib.links')
local looks = require('lib.looks')
local turn = require('lib.turn')

local MOST_A_DOMAIN = 100000 -- so that even a listing that makes up its items comes to an end

return function(lease, report)
  local receipt = turn.check(lease, report)
  if receipt then return receipt end
  local domain = lease.domain
  if domain.paginated >= MOST_A_DOMAIN or not looks.is_new_gist(lease, report.gist) then return end
  for _, link in ipairs(report.links) do
    if links.advance(lease, link, false) then domain.paginated, domain.changed = domain.paginated + 1, true end
  end
end
