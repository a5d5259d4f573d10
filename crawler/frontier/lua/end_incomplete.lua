-- End a running crawl as incomplete. It keeps its frontier.
--
-- Arguments:
--   crawl: text
--   reason: text
-- Flags: allow-oom

local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

return function(args)
  transaction.on_crawl(args.crawl, function(crawl) crawls.end_incomplete(crawl, args.reason) end)
end
