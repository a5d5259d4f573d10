-- Let the sink leave a crawl that has not ended and has nothing for it. Whatever next changes the crawl's
-- status or leases lists it as undrained again: see lib/schedule.lua.
--
-- Arguments:
--   crawl: text
--   even_if_live: flag   Otherwise only a paused crawl is left.
-- Results:
--   may_leave: flag
-- Flags: allow-oom

local keys = require('keys')

local call = redis.call

return function(args)
  local crawl_keys = keys.of(args.crawl)
  local status, leases = unpack(call('HMGET', crawl_keys.stats, 'status', 'leases'))
  local is_live = status == 'pending' or status == 'running'
  local is_idle = (status == 'paused' or (is_live and args.even_if_live)) and leases == '0'
  if not is_idle or call('XLEN', crawl_keys.results) > 0 then return { may_leave = false } end
  call('SREM', keys.UNDRAINED, args.crawl)
  return { may_leave = true }
end
