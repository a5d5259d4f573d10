-- The clock, and small helpers around redis.call.

local keys = require('keys')

local call, format = redis.call, string.format
local BATCH_VALUES = 1000 -- unpack() takes only a few thousand

local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A whole number as text. Given the number itself, Redis 7.2 would write 100000000 as 1e+8.
local function integer(number)
  return format('%d', number)
end

local function milliseconds(seconds)
  return math.floor(seconds * 1000 + 0.5)
end

-- A hash as a table, with its numbers as numbers.
local function read_hash(key)
  local flat, hash = call('HGETALL', key), {}
  for i = 1, #flat, 2 do hash[flat[i]] = tonumber(flat[i + 1]) or flat[i + 1] end
  return hash
end

-- The lowest score in a sorted set, or infinity.
local function first_score(key)
  return tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or math.huge
end

-- Send a list of values or of pairs in as few commands as may be. `option` goes before them.
local function call_with_all(command, key, values, option)
  for first = 1, #values, BATCH_VALUES do
    local last = math.min(first + BATCH_VALUES - 1, #values)
    if option then
      call(command, key, option, unpack(values, first, last))
    else
      call(command, key, unpack(values, first, last))
    end
  end
end

-- Tell idle workers to look for work. They also poll, so it does no harm if an ACL refuses this.
local function wake_workers(worker_id)
  redis.pcall('PUBLISH', keys.WAKE, worker_id or '')
end

return {
  now = now, -- in ms, as are all times and waits in these scripts
  now_text = integer(now),
  integer = integer,
  milliseconds = milliseconds,
  read_hash = read_hash,
  first_score = first_score,
  call_with_all = call_with_all,
  wake_workers = wake_workers,
}
