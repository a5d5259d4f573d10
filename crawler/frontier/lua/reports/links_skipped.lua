-- Count links that one rule keeps out. Their hashes are all that the frontier needs.
--
-- Arguments:
--   rule: text
--   url_hashes: bytes[]

local links = require('lib.links')

return function(lease, report)
  links.skip(lease.crawl, report.url_hashes, report.rule)
end
