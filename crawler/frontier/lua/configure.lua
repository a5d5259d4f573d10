-- Create a crawl, or store new options for one.
--
-- Arguments: the crawl, the version being replaced ('' to create), the format version, the sorted set
--   that lists it, its options as JSON, then its settings as field, value pairs.
-- Returns: 1, or 0 if someone else got there first.
-- uses: crawl domain pace

local name, replaces, format, list, options = take(), take(), take(), take(), take()
local prefix = PREFIX .. name .. ':'
if (call('HGET', prefix .. 'settings', 'version') or '') ~= replaces then return 0 end

call('SET', PREFIX .. '_format', format, 'NX')
call('SET', prefix .. 'options', options)
call('HSET', prefix .. 'settings', unpack(ARGV, cursor + 1))
if call('HEXISTS', prefix .. 'settings', 'follows_ranks') == 1 then call('HSET', prefix .. 'settings', 'breadth_first', 0) end
call('ZREM', READY, name)
call('ZREM', RESERVED, name)
call('HDEL', prefix .. 'stats', 'declined')
local crawl = load_crawl(name)
if replaces == '' then
  for field in string.gmatch(
    'discovered queued in_flight pages discarded skipped leases chores domains epoch unwritten_bytes seeded ' ..
    'ended_at sample_pages rate_pages', '%S+') do
    set_stat(crawl, field, 0)
  end
  for field in string.gmatch('created_at active_at sample_at rate_at', '%S+') do set_stat(crawl, field, now) end
  set_stat(crawl, 'status', 'pending')
  set_stat(crawl, 'stop_reason', '')
  set_stat(crawl, 'seeding_until', now + SEEDING_MS)
  call('ZADD', list, now, name)
  if crawl.settings.account then call('ZADD', PREFIX .. '_owned:' .. crawl.settings.account, now, name) end
else
  -- A limit may have been raised. Domains that are still at theirs will be parked again.
  if call('EXISTS', prefix .. 'capped') == 1 then
    call('ZUNIONSTORE', prefix .. 'due', 2, prefix .. 'due', prefix .. 'capped', 'AGGREGATE', 'MIN')
    call('DEL', prefix .. 'capped')
  end
  if crawl.stats.status == 'completed' then reopen(crawl) end
end
save()
return 1
