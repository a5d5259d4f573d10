-- Count up to 1,000 links that one rule keeps out. A recrawl does so for the links of its earlier pages.
--
-- Arguments:
--   crawl: text
--   rule: text
--   url_hashes: bytes[]

local crawls = require('lib.crawls')
local links = require('lib.links')
local transaction = require('lib.transaction')

return function(args)
  transaction.on_crawl(args.crawl, function(crawl)
    links.skip(crawl, args.url_hashes, args.rule)
    crawls.expect_more_seeds(crawl)
  end)
end
