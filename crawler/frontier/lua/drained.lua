-- Whether a crawl has ended and its sink has nothing left to write.
--
-- Arguments: the crawl, the sink's session, and 1 if the sink has closed its store.
-- Returns: 1 or 0, or -1 if the session is over.
-- uses: crawl
-- flags: allow-oom

local crawl, session, closed = load_crawl(take()), take(), take() == '1'
if not crawl or call('GET', crawl.prefix .. 'sink') ~= session then return -1 end
call('ZADD', PREFIX .. '_transient', 'XX', now, crawl.name) -- someone still waits for it

local stats = crawl.stats
if is_live(crawl) or stats.status == 'paused' or stats.leases > 0 then return 0 end
if call('XLEN', crawl.prefix .. 'results') > 0 then return 0 end
if closed then call('SREM', PREFIX .. '_undrained', crawl.name) end
return 1
