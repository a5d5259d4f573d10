-- Say that a process is alive, or that it has left.
--
-- Arguments:
--   process_id: text
--   about: json?       Absent when it leaves.
-- Flags: allow-oom

local base = require('lib.base')
local keys = require('keys')
local process_row = require('rows.process')

return function(args)
  if args.about then
    redis.call('HSET', keys.PROCESSES, args.process_id, process_row.format({ heard_at = base.wall_time, about = args.about }))
  else
    redis.call('HDEL', keys.PROCESSES, args.process_id)
  end
end
