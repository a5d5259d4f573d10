-- Handing out leases: crawls in turn, and within a crawl its domains in the order they fell due.

local CRAWLS_A_ROUND, ROUNDS, VISITS, PROMOTIONS = 16, 8, 1000, 500

-- What a crawl knows of an origin: a verdict, that it is being asked, or its robots.txt.
local function load_origin(crawl, name)
  if crawl.origins[name] then return crawl.origins[name] end
  local settings, origin = crawl.settings, { robots = '-', crawl_delay = 0, flags = '' }
  local row = call('HGET', crawl.prefix .. 'origins', name) or ''
  local given_at, verdict = string.match(row, '^(%d+) (.*)')
  origin.asking = row == 'asking'
  origin.verdict = verdict and tonumber(given_at) > math.max(now - VERDICT_MS, crawl.stats.retried_at or 0)
    and verdict
  if settings.robots == 1 then
    local head = call('GETRANGE', PREFIX .. '_robots:' .. settings.identity .. ':' .. name, 0, 63)
    local digest, delay = string.match(head, '^(%S+) (%d+)')
    origin.robots, origin.crawl_delay = digest, tonumber(delay or 0)
  end
  local host = string.match(name, '://%[(.*)%]') or string.match(name, '://([^:]-)%.*:') or string.match(name, '://(.-)%.*$')
  if call('SISMEMBER', crawl.prefix .. 'trusted', host) == 1 then origin.flags = 't' end
  if settings.secrets == 1 and call('SISMEMBER', crawl.prefix .. 'homes', name) == 1 then
    origin.flags = origin.flags .. 'h'
  end
  crawl.origins[name] = origin
  return origin
end

local function grant(claim, domain, rank, entry, state, origin, verdict)
  local crawl, pace = domain.crawl, load_pace(domain.name)
  local lease = {
    token = claim.prefix .. claim.granted, crawl = crawl, domain = domain, rank = rank, entry = entry,
    slot = not verdict, delay = 0, claimed_at = now,
  }
  if lease.slot then
    lease.delay = take_slot(domain, pace, lease.token)
    leave_line(pace, crawl)
  end
  open_lease(lease)
  if crawl.stats.status == 'pending' then set_stat(crawl, 'status', 'running') end
  local flags = origin.flags .. (lease.delay > 0 and 'p' or '') .. (domain.failures > 0 and 'f' or '')
  local out = claim.leases
  out[#out + 1] = string.format(
    '%s %s %s %d %s %d %d %s %s %d %d %s', lease.token, crawl.name, crawl.settings.version, crawl.stats.epoch,
    domain.name, state.depth, state.lapses, flags, origin.robots or '-', pace.slow, pace.cap, state.target)
  out[#out + 1] = entry
  out[#out + 1] = state.notes
  out[#out + 1] = verdict or ''
  out[#out + 1] = crawl.settings.recrawl == 1 and call('HGET', crawl.prefix .. 'earlier', entry) or ''
  claim.granted, claim.wanted = claim.granted + 1, claim.wanted - 1
  if domain.failures > 0 then claim.failing = claim.failing - 1 end
  if state.lapses >= SUSPECT_LAPSES and not verdict then claim.wanted = 0 end -- it runs alone
end

-- Whether the crawl must wait for the domain. If so, it is now in line and will be woken.
local function must_wait(claim, domain, pace)
  local at = pace_obstacle(domain, pace)
  if not at then
    local first = call_next(pace)
    while first and not claim.serves(first.name) do
      local since = call('ZSCORE', first.settings.reserved == 1 and RESERVED or READY, first.name)
      if not since or tonumber(since) > now - 500 then break end
      leave_line(pace, first)
      first = call_next(pace)
    end
    if not first or first == domain.crawl then return false end
  end
  join_line(pace, domain.crawl)
  postpone(domain, at or now + RECHECK_MS)
  return true
end

local function step_aside(domain, at)
  leave_line(load_pace(domain.name), domain.crawl)
  if at then postpone(domain, at) else park(domain) end
end

-- Try to lease the domain's next entry. Returns whether to try again.
local function serve_entry(claim, domain)
  local crawl = domain.crawl
  local rank, why = next_rank(domain)
  if not rank then
    if why == 'max_pages_per_domain' then call('SADD', crawl.prefix .. 'capped', domain.name) end
    return step_aside(domain)
  end
  local pace = load_pace(domain.name)
  if domain.asked and must_wait(claim, domain, pace) then return false end -- spares reading the entry
  local entry = peek(domain, rank)
  local state = read_state(crawl, entry, rank)
  local name = origin_of(state.target ~= '' and state.target or entry)
  local origin, verdict = load_origin(crawl, name), nil
  if state.lapses >= FATAL_LAPSES then
    verdict = 'processing_error its worker died or stalled ' .. state.lapses .. ' times while holding it'
  elseif rank ~= ROBOTS then
    verdict = origin.verdict
    if origin.asking then return step_aside(domain) end
    if not verdict and not origin.robots then
      ask_origin(domain, name, 'robots')
      return true
    end
    if origin.crawl_delay <= crawl.settings.max_crawl_delay and origin.crawl_delay > domain.crawl_delay then
      domain.crawl_delay, domain.changed = origin.crawl_delay, true
    end
  end
  if not verdict then
    if domain.failures > 0 and claim.failing <= 0 then return step_aside(domain, now + RECHECK_MS) end
    if must_wait(claim, domain, pace) then return false end
    domain.asked = true
  end
  grant(claim, domain, rank, entry, state, origin, verdict)
  return true
end

local function promote_retries(crawl)
  local delayed = crawl.prefix .. 'delayed'
  for _, row in ipairs(call('ZRANGEBYSCORE', delayed, '-inf', now, 'LIMIT', 0, PROMOTIONS)) do
    local rank, name, entry = string.match(row, '^(%S+) (%S+) (.*)')
    local domain = load_domain(crawl, name)
    local level = rank_of(domain, tonumber(rank))
    level.open = level.open - 1
    push(domain, tonumber(rank), entry, true)
    call('ZREM', delayed, row)
  end
end

-- Give the crawl up to `share` leases. Returns whether any of its domains was due.
local function serve_crawl(claim, crawl, share)
  crawl.served = true
  if crawl_obstacle(crawl) then return false end
  if not crawl.promoted then promote_retries(crawl) end
  crawl.promoted = true
  local last = claim.granted + share
  local function has_share()
    return claim.granted < last and claim.wanted > 0 and claim.visits > 0 and not crawl_obstacle(crawl)
  end
  local due = call('ZRANGEBYSCORE', crawl.prefix .. 'due', '-inf', now, 'LIMIT', 0, math.max(share, 16))
  for _, name in ipairs(due) do
    if not has_share() then break end
    local domain, more = load_domain(crawl, name), true
    while more and has_share() do
      claim.visits = claim.visits - 1
      more = serve_entry(claim, domain)
    end
    if more then postpone(domain, now) end -- behind the domains that have waited longer
  end
  return #due > 0
end

local function ready_crawls(claim)
  local ready = {}
  if claim.only then
    for name in pairs(claim.only) do
      local at = call('ZSCORE', RESERVED, name) or call('ZSCORE', READY, name)
      if at and claim.serves(name) then ready[#ready + 1] = { name = name, at = tonumber(at) } end
    end
    table.sort(ready, function(a, b) return a.at < b.at end)
  else
    local flat = call('ZRANGE', READY, 0, CRAWLS_A_ROUND + claim.declines - 1, 'WITHSCORES')
    for i = 1, #flat, 2 do
      if claim.serves(flat[i]) then ready[#ready + 1] = { name = flat[i], at = tonumber(flat[i + 1]) } end
    end
  end
  return ready
end

local function claim_leases(claim)
  claim.visits = VISITS
  local turn, listed = {}, {}
  for place, ready in ipairs(ready_crawls(claim)) do
    if ready.at > now or place > CRAWLS_A_ROUND then break end
    local name = ready.name
    local crawl = load_crawl(name)
    if crawl then turn[#turn + 1], listed[name] = crawl, true else call('ZREM', READY, name) end
  end
  for _ = 1, ROUNDS do
    for name, crawl in pairs(crawls) do -- those that this script's commits have given work
      if crawl and not listed[name] and claim.serves(name) then turn[#turn + 1], listed[name] = crawl, true end
    end
    local share, busy = math.ceil(claim.wanted / math.max(#turn, 1)), false
    for _, crawl in ipairs(turn) do
      if claim.wanted <= 0 or claim.visits <= 0 then return end
      busy = serve_crawl(claim, crawl, share) or busy
    end
    if not busy then return end
  end
end
