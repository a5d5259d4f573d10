-- The sink has made records durable: keep its checkpoint and drop them from the stream, in one step.
--
-- Arguments:
--   crawl: text
--   session: text
--   replaces: bytes     The checkpoint that the sink knows.
--   checkpoint: bytes
--   last_id: bytes      Of the last record written. Empty if none was.
--   size: integer       The bytes of those records.
-- Results:
--   accepted: flag      Not if the session is over, or Redis has another checkpoint.
-- Flags: allow-oom

local base = require('lib.base')
local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

local call = redis.call

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    if call('GET', crawl.keys.sink) ~= args.session or (call('GET', crawl.keys.checkpoint) or '') ~= args.replaces then
      return { accepted = false }
    end
    if args.last_id ~= '' then
      local ms, sequence = string.match(args.last_id, '^(%d+)-(%d+)$')
      call('XTRIM', crawl.keys.results, 'MINID', ms .. '-' .. base.integer(sequence + 1))
      crawls.count(crawl, 'unwritten_bytes', -args.size)
    end
    call('SET', crawl.keys.checkpoint, args.checkpoint)
    return { accepted = true }
  end)
end
