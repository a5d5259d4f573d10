-- The clock, and small helpers around redis.call.

local keys = require('keys')

local call, format = redis.call, string.format
local BATCH_VALUES = 1000 -- unpack() takes only a few thousand

-- The scripts' clock never goes back. If the wall clock does, it goes on from the last time that was
-- noted, ahead of the wall clock by an offset. So a step makes no wait shorter, and none much longer.
local clock = call('TIME')
local wall_time = clock[1] * 1000 + math.floor(clock[2] / 1000)
local noted = redis.pcall('HMGET', keys.SERVER, 'time', 'clock_offset')
local noted_time, noted_offset = tonumber(noted[1]) or 0, tonumber(noted[2]) or 0
local now = math.max(wall_time + noted_offset, noted_time)
local clock_offset = now - wall_time

-- A whole number as text. Given the number itself, Redis 7.2 would write 100000000 as 1e+8.
local function integer(number)
  return format('%d', number)
end

-- An idle worker's poll writes nothing, unless the wall clock has stepped.
local function note_time(is_busy)
  if (is_busy and now > noted_time) or clock_offset ~= noted_offset then
    redis.pcall('HSET', keys.SERVER, 'time', integer(now), 'clock_offset', integer(clock_offset))
  end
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
-- Returns the sum of the replies.
local function call_with_all(command, key, values, option)
  local total = 0
  for first = 1, #values, BATCH_VALUES do
    local last = math.min(first + BATCH_VALUES - 1, #values)
    if option then
      total = total + call(command, key, option, unpack(values, first, last))
    else
      total = total + call(command, key, unpack(values, first, last))
    end
  end
  return total
end

-- The same for a command that gives a reply for each value. Returns those, as one list.
local function look_up_all(command, key, values)
  if not values[1] then return {} end
  local replies = call(command, key, unpack(values, 1, math.min(BATCH_VALUES, #values)))
  for first = BATCH_VALUES + 1, #values, BATCH_VALUES do
    local more = call(command, key, unpack(values, first, math.min(first + BATCH_VALUES - 1, #values)))
    for i = 1, #more do replies[first + i - 1] = more[i] end
  end
  return replies
end

-- Tell idle workers to look for work. They also poll, so it does no harm if an ACL refuses this.
local function wake_workers(worker_id)
  redis.pcall('PUBLISH', keys.WAKE, worker_id or '')
end

return {
  now = now, -- in ms, as are all times and waits in these scripts
  now_text = integer(now),
  wall_time = wall_time,
  clock_offset = clock_offset,
  note_time = note_time,
  integer = integer,
  milliseconds = milliseconds,
  read_hash = read_hash,
  first_score = first_score,
  call_with_all = call_with_all,
  look_up_all = look_up_all,
  wake_workers = wake_workers,
}
