-- A process has connected. Notice whether Redis has restarted since the last one did.
--
-- Arguments:
--   run_id: text      The server's.
-- Results:
--   restarted: flag   Only for the first to connect after a restart.
-- Flags: allow-oom

local base = require('lib.base')
local keys = require('keys')

return function(args)
  local known = redis.call('HGET', keys.SERVER, 'run_id')
  if known == args.run_id then return { restarted = false } end
  base.note_time(true)
  redis.call('HSET', keys.SERVER, 'run_id', args.run_id, 'restarted_at', known and base.now_text or '0')
  return { restarted = known ~= false }
end
