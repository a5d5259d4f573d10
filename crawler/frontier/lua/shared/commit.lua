-- What a worker can report about a lease. Each report reads its own arguments whether or not the
-- lease is live, then acts only if it is. It answers '' or the URL that the page duplicates.

local FAILURES_BEFORE_PROBE = 3
local VERDICT_MS = 600000
local ROBOTS_KEPT_MS = 86400000

local function origin_of(url)
  return string.match(url, 'https?://[^/]+')
end

local function emit(crawl, record)
  call('XADD', crawl.prefix .. 'results', '*', 'record', record)
  count(crawl, 'unwritten_bytes', #record)
end

-- Names of counters to add one to, such as needs_browser.
local function count_marks(crawl, marks)
  for mark in string.gmatch(marks, '%S+') do count(crawl, 'marked:' .. mark, 1) end
end

-- The entry has reached its end.
local function finish(lease, sent, counter)
  close_lease(lease, sent)
  call('HDEL', lease.crawl.prefix .. 'entries', lease.entry)
  if counter then transfer(lease.crawl, 'in_flight', counter) else count(lease.crawl, 'chores', -1) end
end

local function set_origin(crawl, origin, value)
  crawl.origins[origin] = nil
  if value then
    call('HSET', crawl.prefix .. 'origins', origin, value)
  else
    call('HDEL', crawl.prefix .. 'origins', origin)
  end
end

-- Hold an origin's URLs back until a chore has asked it something.
local function ask_origin(domain, origin, kind)
  set_origin(domain.crawl, origin, 'asking')
  queue_chore(domain, ROBOTS, kind .. ' ' .. origin, 0)
end

local reports = {}

-- The request has left, so the delay starts.
function reports.sent(lease)
  if not (lease and lease.slot) then return end
  local pace = load_pace(lease.domain.name)
  release_token(pace, lease, true)
  call_next(pace)
end

-- The response is in, and slow work on it should not keep the domain's slot.
function reports.answered(lease, sent)
  if not (lease and lease.slot) then return end
  release_slot(load_pace(lease.domain.name), lease, sent)
  lease.slot = false
  write_lease(lease)
end

-- A count, then that many links.
function reports.links(lease)
  for _ = 1, tonumber(take()) do
    if lease then admit(lease.crawl) else cursor = cursor + 3 end
  end
end

-- The origin that failed or '', a pause in ms for the whole domain, and the rate limiter's delay in
-- ms and concurrency ('' to leave them). Sent only when there is something to say.
function reports.health(lease)
  local failed, pause, slow, cap = take(), tonumber(take()), take(), take()
  if not lease then return end
  local domain, pace = lease.domain, load_pace(lease.domain.name)
  if slow ~= '' then pace.slow, pace.cap, pace.changed = tonumber(slow), tonumber(cap), true end
  hold_until(pace, now + pause)
  domain.failures, domain.changed = failed == '' and 0 or domain.failures + 1, true
  if domain.failures >= FAILURES_BEFORE_PROBE and lease.rank ~= ROBOTS and unfinished(domain) > 1
    and call('HGET', lease.crawl.prefix .. 'origins', failed) ~= 'asking' then
    ask_origin(domain, failed, 'probe')
  end
end

-- The keys of the entry and of the URL that answered, that URL, the twin key, marks, the record.
function reports.page(lease, sent)
  local key, final_key, final_url, twin, marks, record = take(), take(), take(), take(), take(), take()
  if not lease then return end
  local crawl, account = lease.crawl, lease.crawl.account
  if crawl.stats.pages >= crawl.settings.max_pages or (account and account.credits <= 0) then
    return requeue(lease, sent, lease.domain, now) -- the limit was lowered under it
  end
  local original = claim_page(lease, sent, key, final_key, final_url, twin)
  if original then return original end
  emit(crawl, record)
  finish(lease, sent, 'pages')
  count_marks(crawl, marks)
  lease.domain.pages = lease.domain.pages + 1
  if crawl.settings.recrawl == 1 then call('HDEL', crawl.prefix .. 'earlier', lease.entry) end
  if account then
    account.credits = account.credits - 1
    count(crawl, 'credits_spent', 1)
  end
end

-- The entry's key, the outcome, its reason, "depth domain" if --retry-failed may queue it again,
-- marks, the record.
function reports.discard(lease, sent)
  local key, outcome, reason, again, marks, record = take(), take(), take(), take(), take(), take()
  if not lease then return end
  local crawl = lease.crawl
  vacate(crawl, key)
  emit(crawl, record)
  finish(lease, sent, 'discarded')
  count(crawl, 'discarded:' .. outcome, 1)
  count_marks(crawl, marks)
  if again ~= '' then
    call('HSET', crawl.prefix .. 'failed', lease.entry, outcome .. ' ' .. lease.rank .. ' ' .. again)
  end
  call('HSETNX', crawl.prefix .. 'remarks', 'first_discard', lease.entry .. ' ' .. outcome .. ' ' .. reason)
end

-- A retry or a redirect hop: the wait in ms, the target's domain, the target, the worker's notes, and
-- the entry's key if it has been redirected.
function reports.again(lease, sent)
  local wait, name, target, notes, key = tonumber(take()), take(), take(), take(), take()
  if not lease then return end
  local crawl = lease.crawl
  local state = read_state(crawl, lease.entry, lease.rank)
  state.target, state.notes = target, notes
  write_state(crawl, lease.entry, state)
  if key ~= '' then vacate(crawl, key) end
  local place = key ~= '' and waits_alongside(lease, target) and 'last'
  requeue(lease, sent, load_domain(crawl, name) or lease.domain, now + wait, place)
end

-- A seed's redirects have ended: the scope key of where they did, and that URL.
function reports.landed(lease)
  local scope_key, target = take(), take()
  if not (lease and widen_scope(lease.crawl, scope_key)) then return end
  count(lease.crawl, 'seed_redirects', 1)
  call('HSETNX', lease.crawl.prefix .. 'remarks', 'seed_redirect', lease.entry .. ' ' .. target)
end

-- "outcome reason" for every URL of the origin that follows, for a while. It is asked nothing more.
function reports.verdict(lease)
  local origin, verdict = take(), take()
  if not lease then return end
  set_origin(lease.crawl, origin, now .. ' ' .. verdict)
  wake(lease.domain, now) -- they need no token
end

-- The end of a robots.txt fetch or a probe: the domain that waits for it, and the rules to share
-- with all workers ("digest crawl_delay_ms\nbody"), or '' if there are none.
function reports.asked(lease, sent)
  local name, rules = take(), take()
  if not lease then return end
  local crawl, origin = lease.crawl, origin_of(lease.entry)
  if rules ~= '' then
    call('SET', PREFIX .. '_robots:' .. crawl.settings.identity .. ':' .. origin, rules, 'PX', ROBOTS_KEPT_MS)
  end
  if call('HGET', crawl.prefix .. 'origins', origin) == 'asking' then set_origin(crawl, origin, nil) end
  finish(lease, sent)
  wake(load_domain(crawl, name), now)
end

-- The end of a sitemap: its record.
function reports.sitemap(lease, sent)
  local record = take()
  if not lease then return end
  emit(lease.crawl, record)
  finish(lease, sent)
end
