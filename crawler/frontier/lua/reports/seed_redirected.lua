-- A seed's redirects have ended, and the site that they led to joins the scope.
--
-- Arguments:
--   scope_key: text
--   lease.target: text

local crawls = require('lib.crawls')
local links = require('lib.links')

return function(lease, report)
  if not links.widen_scope(lease.crawl, report.scope_key) then return end
  crawls.count(lease.crawl, 'seed_redirects', 1)
  redis.call('HSETNX', lease.crawl.keys.examples, 'seed_redirect', lease.entry .. ' ' .. report.lease_target)
end
