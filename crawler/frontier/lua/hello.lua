-- A process has connected. Notice whether Redis has restarted since the last one did.
--
-- Arguments: the server's run id.
-- Returns: 1 to the first that connects after a restart, else 0.
-- uses: crawl
-- flags: allow-oom

local run_id, server = take(), PREFIX .. '_server'
local known = call('HGET', server, 'run_id')
if known == run_id then return 0 end
call('HSET', server, 'run_id', run_id, 'restarted_at', known and now or 0)
return known and 1 or 0
