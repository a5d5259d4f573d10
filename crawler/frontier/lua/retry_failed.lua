-- Queue again some of the URLs that were discarded for a passing cause.
--
-- Arguments: the crawl, then the URLs (fields of its `failed` hash).
-- Returns: how many were queued.
-- uses: crawl domain pace lease links

local crawl, queued = load_crawl(take()), 0
if not crawl then return 0 end

while cursor < #ARGV do
  local url = take()
  local row = call('HGET', crawl.prefix .. 'failed', url) or ''
  local outcome, rank, depth, name = string.match(row, '^(%S+) (%d+) (%d+) (%S+)')
  if outcome then
    call('HDEL', crawl.prefix .. 'failed', url)
    transfer(crawl, 'discarded', 'queued')
    count(crawl, 'discarded:' .. outcome, -1)
    queue_page(load_domain(crawl, name), tonumber(rank), tonumber(depth), url)
    queued = queued + 1
  end
end

if queued > 0 then
  set_stat(crawl, 'retried_at', now) -- origins that were given up on get a new try
  call('HDEL', crawl.prefix .. 'remarks', 'first_discard')
  if crawl.stats.status == 'completed' then reopen(crawl) end
end
save()
return queued
