-- A recrawl's sink has written the closing records, or is about to take them back.
--
-- Arguments:
--   crawl: text
--   session: text
--   checkpoint: bytes   The store's checkpoint from now on.
--   before: bytes?      Its checkpoint before the closing records. Absent to take them back.
--   stale: integer
--   removed: integer
-- Results:
--   session_over: flag
-- Flags: allow-oom

local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

local call = redis.call

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    if call('GET', crawl.keys.sink) ~= args.session then return { session_over = true } end
    call('SET', crawl.keys.checkpoint, args.checkpoint)
    if args.before then
      call('HSET', crawl.keys.fates, 'before_closing', args.before)
    else
      call('HDEL', crawl.keys.fates, 'before_closing')
    end
    crawls.set(crawl, 'marked:stale', args.stale)
    crawls.set(crawl, 'marked:removed', args.removed)
    return { session_over = false }
  end)
end
