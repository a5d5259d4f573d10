-- The sink has made records durable: keep its checkpoint and drop them from the stream, in one step.
--
-- Arguments: the crawl, the sink's session, the checkpoint being replaced, the new one, the id of the
--   last record written ('' if none was), and the bytes of those records.
-- Returns: 1, or 0 if the session is over or the checkpoint is not the one that the sink knows.
-- uses: crawl domain pace
-- flags: allow-oom

local crawl, session = load_crawl(take()), take()
local replaces, checkpoint, last, size = take(), take(), take(), tonumber(take())
if not crawl or call('GET', crawl.prefix .. 'sink') ~= session then return 0 end
local key, results = crawl.prefix .. 'checkpoint', crawl.prefix .. 'results'
if (call('GET', key) or '') ~= replaces then return 0 end

call('SET', key, checkpoint)
if last ~= '' then
  local ms, sequence = string.match(last, '^(%d+)-(%d+)$')
  call('XTRIM', results, 'MINID', ms .. '-' .. (tonumber(sequence) + 1))
  count(crawl, 'unwritten_bytes', -size)
end
save()
return 1
