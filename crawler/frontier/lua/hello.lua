-- A worker has connected. Notice whether Redis has restarted since the last one did.
--
-- Arguments: the server's run id.
-- uses: crawl
-- flags: allow-oom

local run_id, server = take(), PREFIX .. '_server'
local known = call('HGET', server, 'run_id')
if known ~= run_id then call('HSET', server, 'run_id', run_id, 'restarted_at', known and now or 0) end
