-- Offer again some of the links that found their domain's queue full.
--
-- Arguments: the crawl, and how many to take from the front of its `overflow` list.
-- uses: crawl domain pace lease links

local crawl = load_crawl(take())
if not crawl then return end

for _, row in ipairs(call('LPOP', crawl.prefix .. 'overflow', take()) or {}) do
  local key = string.sub(row, 1, 16)
  local rank, depth, name, url = string.match(row, '^(%d+) (%d+) (%S+) (.*)', 17)
  unskip(crawl, key)
  if offer(crawl, key, url, tonumber(rank), tonumber(depth), name) and crawl.stats.status == 'completed' then
    reopen(crawl)
  end
end
save()
