-- Free a crawl's keys.
--
-- Arguments: the crawl, 1 to drop undrained records too, then the names of its keys.
-- Returns: 'deleted', 'missing', 'leased' (abandon its leases first) or 'undrained'.
-- uses: crawl
-- flags: allow-oom

local crawl, force = load_crawl(take()), take() == '1'
if not crawl then return 'missing' end
if crawl.stats.leases > 0 then return 'leased' end
if not force and call('XLEN', crawl.prefix .. 'results') > 0 then return 'undrained' end

while cursor < #ARGV do call('UNLINK', crawl.prefix .. take()) end
for _, list in ipairs({ '_ready', '_reserved', '_crawls', '_transient', '_owned:' .. (crawl.settings.account or '') }) do
  call('ZREM', PREFIX .. list, crawl.name)
end
call('SREM', PREFIX .. '_undrained', crawl.name)
return 'deleted'
