-- Raise the stored format to this release's, unless a process of an older format has lately been heard from.
--
-- Each format reads the rows of the earlier ones as they are, but their processes cannot work side by side.
-- One that is suspended or cut off just now must not go on when it is back. From format 2 on it stops by
-- itself, since every script checks the version (lib/faults.lua).
--
-- Arguments:
--   silent_ms: integer
-- Results:
--   older_heartbeats: bytes[]   If there are any, nothing was changed.
-- Flags: allow-oom

local base = require('lib.base')
local constants = require('constants')
local keys = require('keys')
local process_row = require('rows.process')

local call = redis.call
local MOVED = { _server = keys.SERVER, _leases = keys.LEASES, _expiries = keys.EXPIRIES }

local function older_heartbeats(silent_ms)
  local found = {}
  for _, row in ipairs(call('HVALS', keys.PROCESSES)) do
    local beat = process_row.parse(row)
    local format = tonumber(string.match(beat.about, '"format":(%d+)')) or 1
    if format < constants.FORMAT_VERSION and math.abs(base.wall_time - beat.heard_at) < silent_ms then
      found[#found + 1] = row
    end
  end
  return found
end

-- A process of format 1 looks at the version only as it starts. So the keys that it reads before it claims,
-- commits or attaches a sink are moved, and a string is left in their place, on which its scripts fail before
-- their first write. The sinks' sessions are ended, and the queues of jobs have new names, so it takes no job.
local function shut_out_format_1()
  for name, new_key in pairs(MOVED) do
    local old_key = keys.PREFIX .. name
    local kind = call('TYPE', old_key).ok
    if kind == 'hash' or kind == 'zset' then call('RENAME', old_key, new_key) end
    call('SET', old_key, 'shuts out processes of format 1')
  end
  for _, name in ipairs(call('SMEMBERS', keys.UNDRAINED)) do call('DEL', keys.of(name).sink) end
end

return function(args)
  local stored = tonumber(call('GET', keys.FORMAT))
  if stored == constants.FORMAT_VERSION then return { older_heartbeats = {} } end
  local older = older_heartbeats(args.silent_ms)
  if #older > 0 then return { older_heartbeats = older } end

  shut_out_format_1()
  call('HSET', keys.SERVER, 'upgraded_at', base.integer(base.wall_time))
  if stored == 1 then call('SET', keys.USED, '1') end -- format 1 stored its version with its first crawl
  call('SET', keys.FORMAT, base.integer(constants.FORMAT_VERSION))
  return { older_heartbeats = {} }
end
