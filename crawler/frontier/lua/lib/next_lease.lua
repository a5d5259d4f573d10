-- A domain's part in a claim: leasing its next entry, or a prefetch, or saying when to look at it again.

local base = require('lib.base')
local constants = require('constants')
local demands = require('lib.demand')
local domains = require('lib.domains')
local grants = require('lib.grants')
local leases = require('lib.leases')
local origins = require('lib.origins')
local paces = require('lib.paces')
local prefetch = require('lib.prefetch')
local queue = require('lib.queue')
local ready = require('lib.ready')
local schedule = require('lib.schedule')
local sessions = require('lib.sessions')

local call, now = redis.call, base.now
local ORIGIN_RANK, PREFETCH_RANK = constants.ORIGIN_RANK, domains.PREFETCH_RANK
local MOST_HELD_A_DOMAIN = 256 -- pages that wait their turn: see turn.lua
local UNATTENDED_MS = 500 -- workers poll more often than this

-- Whether a crawl has been due for a while and no worker has come for it. It must not hold up a line.
local function is_unattended(claim, crawl)
  if demands.serves(claim.demand, crawl) then return false end
  local due_at = call('ZSCORE', ready.key_of(crawl), crawl.name)
  return due_at and tonumber(due_at) <= now - UNATTENDED_MS
end

-- Whether the crawl must wait at this pace. If so, it is now in its line and will be woken.
local function must_wait_at(claim, domain, pace)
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
  schedule.postpone(domain, (at or now + paces.RECHECK_MS) + paces.patience(pace, domain.crawl))
  return true
end

-- Whether the crawl must wait for the domain, whose pace is given, or first for its key's own pace.
local function must_wait(claim, domain, pace)
  local own, applies = paces.own_pace(domain)
  if applies and must_wait_at(claim, domain, own) then
    paces.leave_line(pace, domain.crawl)
    return true
  end
  return must_wait_at(claim, domain, pace)
end

-- Leave the domain until `at`, or until something wakes it.
local function step_aside(domain, at)
  paces.leave_lines(domain)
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

-- Whether the origin may be sent a request now. If not, the domain will be looked at again.
local function may_request(claim, domain, origin)
  local has_failing_place = claim.failing > 0 or domain.crawl.party.failing_owed > 0
  if domain.failures > 0 and not has_failing_place then return step_aside(domain, now + paces.RECHECK_MS) end
  if must_wait(claim, domain, paces.load(domain.name)) then return false end
  local turn = origin.address and require('lib.addresses').wait_until(domain, origin.address)
  if turn then return step_aside(domain, turn) end
  domain.requested = true
  return true
end

-- For a domain whose next entry must wait for others: try to lease a prefetch. Returns whether to try again.
local function serve_prefetch(claim, domain)
  if domain.crawl.settings.breadth_first == 0 then return step_aside(domain) end
  local starts_at = prefetch.starts_at(domain)
  if starts_at > now then return step_aside(domain, starts_at) end
  local url, depth = prefetch.peek(domain)
  if not url then return step_aside(domain) end
  local state = queue.read_state(domain.crawl, url, depth)
  local origin = origins.load(domain.crawl, origins.name_of(url))
  if not prefetch.is_worthwhile(domain, url, state, origin) then
    prefetch.mark_taken(domain, url, depth)
    return true
  end
  adopt_crawl_delay(domain, origin)
  if not may_request(claim, domain, origin) then return false end
  local entry = prefetch.begin(domain, url, depth)
  local lease = leases.open(grants.next_lease_id(claim), domain, PREFETCH_RANK, entry, true)
  grants.add(claim, lease, url, state, origin)
  return true
end

-- For a domain that has no entry to lease, and why. Returns whether to try again.
local function serve_idle(claim, domain, why)
  if why == 'max_pages_per_domain' then call('SADD', domain.crawl.keys.capped, domain.name) end
  if why == 'empty' and domain.has_prefetches and domains.unfinished(domain) == 0 then prefetch.sweep(domain) end
  if why == 'depth' or (why == 'empty' and domain.has_prefetches) then return serve_prefetch(claim, domain) end
  return step_aside(domain)
end

-- Try to lease the domain's next entry. Returns whether to try again.
local function serve_entry(claim, domain)
  local crawl = domain.crawl
  local rank, why = domains.next_rank(domain)
  if not rank then return serve_idle(claim, domain, why) end
  local pace, may_be_recorded = paces.load(domain.name), domain.has_prefetches and rank > 0
  local needs_turn = domain.requested and not may_be_recorded
  if needs_turn and must_wait(claim, domain, pace) then return false end -- spares reading the entry
  local entry = queue.peek(domain, rank)
  local state = queue.read_state(crawl, entry, rank)
  local url = state.target ~= '' and state.target or entry
  local origin_name = origins.name_of(url)
  local origin = origins.standing(crawl, origin_name)
  if rank == ORIGIN_RANK and origin.verdict and origin_name == origins.name_of(entry) and not sessions.is_login(entry) then
    queue.remove(domain, rank, entry) -- there is nothing left to ask
    call('HDEL', crawl.keys.entries, entry)
    return true
  end
  local verdict = lapse_verdict(state) or origin.verdict
  local may_hold = claim.demand.may_hold and domain.in_flight < crawl.settings.concurrency + MOST_HELD_A_DOMAIN
  if not verdict and rank >= 0 and (domain.has_misses or state.same_as ~= '' or not may_hold) then
    local decision
    decision, verdict = require('lib.screening')(domain, rank, entry, state, may_hold)
    if decision == 'wait' then return serve_prefetch(claim, domain) end
    if decision == 'set_aside' then return true end
  end
  local awaits_token = not (verdict or may_be_recorded or origin.asking) and paces.obstacle(domain, pace)
  if awaits_token and must_wait(claim, domain, pace) then return false end -- spares loading the origin
  origin = origins.load(crawl, origin_name)
  if not verdict and rank ~= ORIGIN_RANK then
    if origin.asking then return step_aside(domain) end
    if not origin.has_robots then
      origins.ask(domain, origin_name, 'robots')
      return true
    end
    adopt_crawl_delay(domain, origin)
  end
  local recording, is_under_way
  if may_be_recorded and not verdict then recording, is_under_way = prefetch.find(domain, url) end
  if is_under_way then return serve_prefetch(claim, domain) end
  local needs_request = not (verdict or recording)
  if needs_request and not may_request(claim, domain, origin) then return false end
  local lease = leases.open(grants.next_lease_id(claim), domain, rank, entry, needs_request)
  local granted = grants.add(claim, lease, entry, state, origin)
  granted.verdict, granted.recording = verdict, recording
  if may_be_recorded then prefetch.note_leased(domain, url, rank) end
  if state.notes == '' then domain.stalled_at = 0 end -- not the slow URL's retry
  if state.lapses >= constants.SUSPECT_LAPSES and not verdict then claim.wanted = 0 end -- it runs alone
  if recording then claim.recordings = claim.recordings - 1 end
  if claim.recordings == 0 then claim.wanted = 0 end
  return true
end

return serve_entry
