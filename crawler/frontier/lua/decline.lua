-- Keep the reason why a worker leaves a crawl alone, for its status.
--
-- Arguments:
--   crawl: text
--   reason: text
-- Flags: allow-oom

local base = require('lib.base')
local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

return function(args)
  transaction.on_crawl(args.crawl, function(crawl)
    crawls.set(crawl, 'declined', args.reason)
    crawls.set(crawl, 'declined_at', base.now)
  end)
end
