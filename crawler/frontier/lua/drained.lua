-- Whether a crawl has ended and its sink has nothing left to write.
--
-- Arguments:
--   crawl: text
--   session: text
--   closed: flag         The sink has closed its store.
-- Results:
--   session_over: flag
--   drained: flag
-- Flags: allow-oom

local base = require('lib.base')
local keys = require('keys')

local call = redis.call
local NOT_ENDED = { pending = true, running = true, paused = true }

return function(args)
  local crawl_keys = keys.of(args.crawl)
  if call('MGET', crawl_keys.sink)[1] ~= args.session then return { session_over = true } end
  call('ZADD', keys.TRANSIENT, 'XX', base.now_text, args.crawl) -- someone still waits for it
  local status, leases = unpack(call('HMGET', crawl_keys.stats, 'status', 'leases'))
  local drained = not NOT_ENDED[status] and leases == '0' and call('XLEN', crawl_keys.results) == 0
  if drained and args.closed then call('SREM', keys.UNDRAINED, args.crawl) end
  return { drained = drained }
end
