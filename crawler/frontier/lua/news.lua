-- Which of these crawls have something for their callers: a record, or their end.
--
-- Arguments:
--   crawls: text[]
-- Results:
--   crawls: text[]
-- Flags: no-writes

local keys = require('keys')

local call = redis.call
local NOT_ENDED = { pending = true, running = true, paused = true }

return function(args)
  local found = {}
  for _, name in ipairs(args.crawls) do
    local crawl_keys = keys.of(name)
    local status, leases = unpack(call('HMGET', crawl_keys.stats, 'status', 'leases'))
    local has_ended = not status or (not NOT_ENDED[status] and leases == '0')
    if has_ended or call('XLEN', crawl_keys.results) > 0 then found[#found + 1] = name end
  end
  return { crawls = found }
end
