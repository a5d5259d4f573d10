-- A process has connected. Notice whether Redis has restarted or failed over since the last one did.
--
-- Arguments:
--   history_id: text      The server's, which either event changes.
--   overlap_ms: integer   For how much longer the server before it may be giving out tokens.
-- Results:
--   restarted: flag       Only for the first to connect after a restart.
-- Flags: allow-oom

local base = require('lib.base')
local keys = require('keys')

return function(args)
  local known = redis.call('HGET', keys.SERVER, 'run_id')
  if known == args.history_id then return { restarted = false } end
  base.note_time(true)
  local restarted_at = known and base.now + args.overlap_ms or 0
  redis.call('HSET', keys.SERVER, 'run_id', args.history_id, 'restarted_at', base.integer(restarted_at))
  return { restarted = known ~= false }
end
