-- Add a chunk of seeds, reopening a completed crawl.
--
-- Arguments: the crawl; then for each seed a link (see admit), "scope_key trusted_host home_origin
--   remember" with unused parts empty, and what an earlier crawl knew of it ('' if nothing).
-- Returns: how many were new, or -1 if there is no such crawl.
-- uses: crawl domain pace lease links

local crawl = load_crawl(take())
if not crawl then return -1 end
local prefix, added = crawl.prefix, 0
local has_verdicts = call('EXISTS', prefix .. 'origins') == 1

while cursor < #ARGV do
  local key = ARGV[cursor + 1]
  local url = admit(crawl)
  local scope_key, host, home, remember = string.match(take(), '^(%S*) (%S*) (%S*) (%S*)')
  local earlier = take()
  if scope_key ~= '' then widen_scope(crawl, scope_key) end
  if host ~= '' then call('SADD', prefix .. 'trusted', host) end
  if home ~= '' then call('SADD', prefix .. 'homes', home) end
  if remember ~= '' then call('SADD', prefix .. 'seeds', key) end
  if earlier ~= '' and (url or call('ZSCORE', prefix .. 'frontier', ARGV[cursor - 3])) then
    call('HSET', prefix .. 'earlier', ARGV[cursor - 3], earlier)
  end
  if url then
    added = added + 1
    local origin = has_verdicts and string.match(url, '^https?://[^/]+')
    if origin and call('HGET', prefix .. 'origins', origin) ~= 'asking' then -- a new seed gets a new try
      call('HDEL', prefix .. 'origins', origin)
    end
  end
end

set_stat(crawl, 'seeding_until', now + SEEDING_MS)
if added > 0 and crawl.stats.status == 'completed' then reopen(crawl) end
save()
return added
