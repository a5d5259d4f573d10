-- From now on, serve a crawl by its links' ranks alone, without waiting for a depth to end.
--
-- Arguments:
--   crawl: text
-- Flags: allow-oom

local transaction = require('lib.transaction')

return function(args)
  transaction.on_crawl(args.crawl, function(crawl)
    redis.call('HSET', crawl.keys.settings, 'breadth_first', '0', 'follows_ranks', '1')
  end)
end
