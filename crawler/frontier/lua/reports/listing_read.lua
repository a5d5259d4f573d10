-- A seed has turned out to be a sitemap or a feed. Store its record, once.
--
-- Arguments:
--   packed_record: bytes   Empty if the crawl keeps no records of sitemaps.
--   url_hash: bytes    As the sitemap's link would have it.
--   scope_key: text    Of the one site that has all its pages, which joins the scope. Or empty.

local crawls = require('lib.crawls')
local links = require('lib.links')

return function(lease, report)
  local crawl = lease.crawl
  if report.scope_key ~= '' then links.widen_scope(crawl, report.scope_key) end
  local is_new = redis.call('SADD', crawl.keys.sitemaps, report.url_hash) == 1
  if is_new and report.packed_record ~= '' then crawls.emit(crawl, report.packed_record) end
end
