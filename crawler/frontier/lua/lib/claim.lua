-- Handing out leases: to each party its share, to its crawls in turn, and to a crawl's domains as they fell due.
--
-- Under bfs a depth waits for the last one to end. If that takes long, the next depth gets *early* leases:
-- their requests are sent, but their workers commit them only when turns.lua says so.
--
-- Grant:
--   lease.id: text
--   lease.crawl_name: text
--   lease.domain_name: text
--   lease.entry: text
--   version: text
--   epoch: integer
--   state.depth: integer
--   state.lapses: integer
--   state.target: text
--   state.notes: json?
--   origin.robots_digest: text?
--   origin.trusted: flag
--   origin.sends_credentials: flag
--   origin.needs_address: flag
--   is_early: flag
--   pace.limiter_delay: integer
--   pace.limiter_concurrency: integer
--   lease.delay: integer         Above 0 if it holds the domain's token.
--   failing: flag                The domain's last request failed.
--   drainer: text
--   party: text?                 Whose share of the worker it uses.
--   last_page: text?             For a probe, the URL that last gave a page on its origin.
--   previous: json?              What a recrawl's previous folder knows of the URL.
--   session: bytes?              The row of the session that its request belongs to.
--   verdict: Verdict?            How it is to end without a request.

local base = require('lib.base')
local constants = require('constants')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local demands = require('lib.demand')
local domains = require('lib.domains')
local faults = require('lib.faults')
local leases = require('lib.leases')
local order = require('lib.order')
local origins = require('lib.origins')
local paces = require('lib.paces')
local parties = require('lib.parties')
local queue = require('lib.queue')
local ready = require('lib.ready')
local schedule = require('lib.schedule')
local sessions = require('lib.sessions')

local call, now = redis.call, base.now
local ORIGIN_RANK = constants.ORIGIN_RANK
local ROUNDS, MOST_STEPS = 8, 1000
local STALL_MS = 2000
local UNATTENDED_MS = 500 -- workers poll more often than this

local function grant(claim, domain, rank, entry, state, origin, verdict, is_early)
  local crawl, pace = domain.crawl, paces.load(domain.name)
  local previous = crawl.settings.recrawl == 1 and call('HGET', crawl.keys.previous, entry)
  local id = claim.id_prefix .. base.integer(#claim.grants)
  local lease = leases.open(id, domain, rank, entry, not verdict and pace or nil)
  order.take(lease, state.target ~= '')
  local counts = rank == ORIGIN_RANK and coverage.find(crawl, origins.name_of(entry))
  claim.grants[#claim.grants + 1] = {
    lease = lease, version = crawl.settings.version, epoch = crawl.stats.epoch, state = state, origin = origin,
    pace = pace, failing = domain.failures > 0, previous = previous, verdict = verdict,
    drainer = crawl.settings.drainer, last_page = counts and counts.last_page, is_early = is_early,
    session = sessions.row_for(crawl, domain.name), party = ready.party_of(crawl),
  }
  if lease.has_slot and origin.address then require('lib.addresses').reserve(lease, origin.address) end
  if is_early then
    claim.early = claim.early - 1
  elseif state.notes == '' then -- not the slow URL's retry
    domain.stalled_at = 0
  end
  if lease.has_slot then paces.leave_line(pace, crawl) end
  if crawl.stats.status == 'pending' then crawls.set(crawl, 'status', 'running') end
  if rank ~= ORIGIN_RANK then claim.large = claim.large - 1 end
  claim.wanted = claim.large > 0 and claim.wanted - 1 or 0
  if domain.failures > 0 then claim.failing = claim.failing - 1 end
  if state.lapses >= constants.SUSPECT_LAPSES and not verdict then claim.wanted = 0 end -- it runs alone
end

-- Whether a crawl has been due for a while and no worker has come for it. It must not hold up a line.
local function is_unattended(claim, crawl)
  if demands.serves(claim.demand, crawl) then return false end
  local due_at = call('ZSCORE', ready.key_of(crawl), crawl.name)
  return due_at and tonumber(due_at) <= now - UNATTENDED_MS
end

-- Whether the crawl must wait for the domain. If so, it is now in line and will be woken.
local function must_wait(claim, domain, pace)
  local at = paces.obstacle(domain, pace)
  if not at then
    local first = paces.call_next(pace)
    while first and is_unattended(claim, first) do
      paces.leave_line(pace, first)
      first = paces.call_next(pace)
    end
    if not first or first == domain.crawl then return false end
  end
  paces.join_line(pace, domain.crawl)
  if not at and pace.line[1] == domain.crawl.name then return false end
  schedule.postpone(domain, at or now + paces.RECHECK_MS)
  return true
end

-- Leave the domain until `at`, or until something wakes it.
local function step_aside(domain, at)
  paces.leave_line(paces.load(domain.name), domain.crawl)
  if at then schedule.postpone(domain, at) else schedule.park(domain) end
  return false
end

local function lapse_verdict(state)
  if state.lapses < constants.FATAL_LAPSES then return nil end
  local reason = 'its worker died or stalled ' .. state.lapses .. ' times while holding it'
  return { outcome = 'processing_error', reason = reason }
end

local function adopt_crawl_delay(domain, origin)
  if origin.crawl_delay > domain.crawl_delay and origin.crawl_delay <= domain.crawl.settings.max_crawl_delay then
    domain.crawl_delay, domain.changed = origin.crawl_delay, true
  end
end

-- For a domain whose next depth must wait: when to look again, or nil if it may have an early lease.
local function stalled_until(claim, domain)
  local crawl = domain.crawl
  if domain.stalled_at == 0 then domain.stalled_at, domain.changed = now, true end
  if now < domain.stalled_at + STALL_MS then return domain.stalled_at + STALL_MS end
  local leaves_room = crawl.stats.leases + 1 < crawl.settings.max_requests -- for the slow URL's retry
  if claim.early <= 0 or not leaves_room then return now + paces.RECHECK_MS end
end

-- Try to lease the domain's next entry. Returns whether to try again.
local function serve_entry(claim, domain)
  local crawl = domain.crawl
  local rank, why, held_rank = domains.next_rank(domain)
  local is_early = why == 'depth' and held_rank >= 0
  if is_early then
    local at = stalled_until(claim, domain)
    if at then return step_aside(domain, at) end
    rank = held_rank
  end
  if not rank then
    if why == 'max_pages_per_domain' then call('SADD', crawl.keys.capped, domain.name) end
    return step_aside(domain)
  end
  local pace = paces.load(domain.name)
  if domain.requested and must_wait(claim, domain, pace) then return false end -- spares reading the entry
  local entry = queue.peek(domain, rank)
  local state = queue.read_state(crawl, entry, rank)
  local origin_name = origins.name_of(state.target ~= '' and state.target or entry)
  local origin = origins.load(crawl, origin_name)
  if rank == ORIGIN_RANK and origin.verdict and origin_name == origins.name_of(entry) and not sessions.is_login(entry) then
    queue.remove(domain, rank, entry) -- there is nothing left to ask
    call('HDEL', crawl.keys.entries, entry)
    return true
  end
  local verdict = lapse_verdict(state) or origin.verdict
  if not verdict and rank >= 0 and (domain.has_misses or state.same_as ~= '') then
    local decision
    decision, verdict = require('lib.screening')(domain, rank, entry, state, is_early)
    if decision == 'wait' then return step_aside(domain) end
    if decision == 'set_aside' then return true end
  end
  if not verdict and rank ~= ORIGIN_RANK then
    if origin.asking then return step_aside(domain) end
    if not origin.has_robots then
      origins.ask(domain, origin_name, 'robots')
      return true
    end
    adopt_crawl_delay(domain, origin)
  end
  if not verdict then
    if domain.failures > 0 and claim.failing <= 0 then return step_aside(domain, now + paces.RECHECK_MS) end
    if must_wait(claim, domain, pace) then return false end
    local turn = origin.address and require('lib.addresses').wait_until(domain, origin.address)
    if turn then return step_aside(domain, turn) end
    domain.requested = true
  end
  grant(claim, domain, rank, entry, state, origin, verdict, is_early)
  return true
end

local function has_room(claim)
  return claim.wanted > 0 and claim.steps > 0
end

-- Give the crawl up to `share` leases. Returns whether any of its domains was due.
local function serve_crawl(claim, crawl, share)
  local first_visit = not crawl.served
  crawl.served = true
  if crawls.obstacle(crawl) then return false end
  if first_visit then queue.promote(crawl, base.now_text) end
  local last = #claim.grants + share
  local function has_share()
    return #claim.grants < last and has_room(claim) and not crawls.obstacle(crawl)
  end
  local due = schedule.due_domains(crawl, math.max(share, 16))
  for _, name in ipairs(due) do
    if not has_share() then break end
    local domain, more = domains.load(crawl, name), true
    while more and has_share() do
      claim.steps = claim.steps - 1
      more = serve_entry(claim, domain)
    end
    if more then schedule.postpone(domain, now) end -- behind the domains that have waited longer
  end
  return #due > 0
end

-- Give a party up to its share of leases, in equal parts to its crawls.
local function serve_party(claim, party)
  local before, share = #claim.grants, math.ceil(party.share / #party.crawls)
  party.is_idle = true
  for _, crawl in ipairs(party.crawls) do
    local left = party.share - (#claim.grants - before)
    if left <= 0 or not has_room(claim) then break end
    local _, was_due = faults.attempt(crawl.name, function() return serve_crawl(claim, crawl, math.min(share, left)) end)
    if was_due then party.is_idle = false end
  end
  party.running = party.running + #claim.grants - before
end

-- Lease up to `wanted` entries, and return their Grants. Their ids start with `id_prefix`.
return function(demand, wanted, id_prefix)
  local claim = {
    demand = demand, wanted = wanted, failing = demand.failing, early = demand.early, id_prefix = id_prefix,
    large = demand.large, steps = MOST_STEPS, grants = {},
  }
  parties.enter_due(demand, wanted)
  for _ = 1, ROUNDS do
    local round = has_room(claim) and parties.next_round(demand, claim.wanted) or {}
    if not round[1] then break end
    for _, party in ipairs(round) do serve_party(claim, party) end
  end
  return claim.grants
end
