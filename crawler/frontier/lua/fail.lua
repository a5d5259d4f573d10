-- End a crawl as `failed`, unless it was cancelled. The first cause is the one that is kept.
--
-- Arguments:
--   crawl: text
--   cause: text
-- Flags: allow-oom

local failure = require('lib.failure')

return function(args)
  failure.store(args.crawl, args.cause)
end
