-- A recrawl's sink notes what became of some URLs. Doing it twice changes nothing.
--
-- Arguments:
--   crawl: text
--   session: text
--   fates: NotedFate[]
-- Results:
--   session_over: flag
-- NotedFate:
--   url_hash: bytes
--   fate: bytes
--   change: text     A counter to add one to, or empty.
-- Flags: allow-oom

local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

local call = redis.call

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    if call('GET', crawl.keys.sink) ~= args.session then return { session_over = true } end
    for _, noted in ipairs(args.fates) do
      if noted.change ~= '' and call('HGET', crawl.keys.fates, noted.url_hash) ~= noted.fate then
        crawls.count(crawl, 'marked:' .. noted.change, 1)
      end
      call('HSET', crawl.keys.fates, noted.url_hash, noted.fate)
    end
    return { session_over = false }
  end)
end
