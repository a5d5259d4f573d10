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

local base = require('lib.base')
local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

local call = redis.call

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    if call('GET', crawl.keys.sink) ~= args.session then return { session_over = true } end
    local url_hashes, fields, latest = {}, {}, {}
    for i, noted in ipairs(args.fates) do url_hashes[i] = noted.url_hash end
    local stored = base.look_up_all('HMGET', crawl.keys.fates, url_hashes)
    for i, noted in ipairs(args.fates) do
      if noted.change ~= '' and (latest[noted.url_hash] or stored[i]) ~= noted.fate then
        crawls.count(crawl, 'marked:' .. noted.change, 1)
      end
      latest[noted.url_hash], fields[2 * i - 1], fields[2 * i] = noted.fate, noted.url_hash, noted.fate
    end
    base.call_with_all('HSET', crawl.keys.fates, fields)
    return { session_over = false }
  end)
end
