-- A sink starts a session on a crawl. That fences off any checkpoint still on its way from an earlier
-- session, which would otherwise trim records that this one is about to cut from the files.
--
-- Arguments:
--   crawl: text
--   session: text
-- Results:
--   settings: hash
--   options: bytes
--   checkpoint: bytes   Empty if there is none yet.
-- Flags: allow-oom

local transaction = require('lib.transaction')

local call = redis.call

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    call('SET', crawl.keys.sink, args.session)
    return {
      settings = call('HGETALL', crawl.keys.settings),
      options = call('GET', crawl.keys.options) or error('the crawl has no options'),
      checkpoint = call('GET', crawl.keys.checkpoint) or '',
    }
  end)
end
