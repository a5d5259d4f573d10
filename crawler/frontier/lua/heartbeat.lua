-- Say that a process is alive, or that it has left.
--
-- Arguments: its id, and a JSON object about it ('' when it leaves).
-- uses: crawl
-- flags: allow-oom

local id, about = take(), take()
if about == '' then return call('HDEL', PREFIX .. '_processes', id) end
return call('HSET', PREFIX .. '_processes', id, now .. ' ' .. about)
