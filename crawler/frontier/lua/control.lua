-- Change a crawl's status.
--
-- Arguments: the crawl, and one of seeded, pause, resume, cancel, credited.
-- Returns: the status that it has afterwards, or nil if there is no such crawl.
-- uses: crawl domain pace
-- flags: allow-oom

local crawl, action = load_crawl(take()), take()
if not crawl then return nil end
local status = crawl.stats.status

if action == 'seeded' then
  set_stat(crawl, 'seeded', 1)
  set_stat(crawl, 'seeding_until', 0)
elseif action == 'fail' and status ~= 'cancelled' then
  set_stat(crawl, 'status', 'failed')
  set_stat(crawl, 'stop_reason', 'failed')
  set_stat(crawl, 'error', take())
  set_stat(crawl, 'ended_at', now)
elseif action == 'decline' then
  set_stat(crawl, 'declined', take())
  set_stat(crawl, 'declined_at', now)
elseif action == 'follow_ranks' then
  call('HSET', crawl.prefix .. 'settings', 'breadth_first', 0, 'follows_ranks', 1)
elseif action == 'pause' and is_live(crawl) then
  set_stat(crawl, 'status', 'paused')
elseif action == 'resume' and not is_live(crawl) and status ~= 'completed' then
  reopen(crawl)
elseif action == 'credited' and status == 'out_of_credits' then
  reopen(crawl)
elseif action == 'cancel' and status ~= 'completed' and status ~= 'cancelled' then
  set_stat(crawl, 'status', 'cancelled')
  set_stat(crawl, 'stop_reason', 'cancelled')
  set_stat(crawl, 'ended_at', now)
end
save()
call('PUBLISH', PREFIX .. '_wake', '')
return crawl.stats.status
