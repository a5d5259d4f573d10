-- A domain's token and slots, which all crawls share. Nothing here fails because of one crawl.
--
-- The token is taken at the claim and held until the request is reported sent; the delay runs from
-- then. Crawls that find the domain busy wait in line, and so take turns.
--
-- An API key may ask to go slower than the server does, and that must not slow the other keys. Such a crawl
-- first waits at its key's *own pace* for the domain, which has a token, slots and a line like any other.
-- Only then does it join the common line, where it counts with the server's delay and concurrency.

local base = require('lib.base')
local constants = require('constants')
local crawls = require('lib.crawls')
local faults = require('lib.faults')
local keys = require('keys')
local pace_row = require('rows.pace')
local schedule = require('lib.schedule')

local call, max, min, now = redis.call, math.max, math.min, base.now
local KEPT_MS = '3600000'
local RECHECK_MS = 1000 -- for waits that a commit should end; this only covers a crawl that stops
local PATIENCE_MS_A_PLACE, MOST_PATIENCE_MS = 20, 6000
local FAILURES_AT_FULL_CONCURRENCY = 1 -- a single failure may be one slow URL's

local loaded, started_at = {}, nil

-- When Redis last started. It may have forgotten the requests sent just before.
local function restarted_at()
  started_at = started_at or tonumber(call('HGET', keys.SERVER, 'restarted_at')) or 0
  return started_at
end

-- A pace in place of one that cannot be read, from the leases that are out.
local function rebuild(name)
  local pace = pace_row.blank()
  pace.sent_at, pace.strictest_concurrency, pace.changed = now, 1, true
  local rows = call('HGETALL', keys.LEASES)
  for i = 1, #rows, 2 do
    local readable, lease = pcall(require('rows.lease').parse, rows[i + 1])
    if readable and lease.has_slot and (lease.domain_name == name or lease.own_pace == name) then
      local gap = lease.own_pace == name and lease.own_delay or lease.delay
      pace.slots = pace.slots + 1
      if gap > 0 then pace.holder = rows[i] else pace.unpaced = true end
    end
  end
  return pace
end

local function load(name)
  if loaded[name] then return loaded[name] end
  local row, readable, pace = redis.pcall('GET', keys.pace(name)), true, nil
  if row then readable, pace = pcall(pace_row.parse, row) else pace = pace_row.blank() end
  if not readable then pace = rebuild(name) end
  if not pace.holder then
    local left = call('PTTL', keys.token(name))
    local expiry = left > 0 and now + left or 0
    pace.free_at = row and readable and min(pace.free_at, expiry) or expiry -- a key outlives a step of the clock
  end
  pace.name, pace.domain_name, loaded[name] = name, name, pace
  return pace
end

-- A key's own pace, by its name: DOMAIN@ACCOUNT.
local function load_own(name, domain_name)
  local pace = load(name)
  pace.is_own, pace.domain_name = true, domain_name
  return pace
end

-- Whether the crawl is an API key's, whose settings say what the server itself asks for.
local function has_common_settings(crawl)
  return crawl.settings.common_delay and crawl.settings.common_delay >= 0
end

-- The own pace of the crawl's key, or nil if it has none; and whether the crawl must wait at it.
local function own_pace(domain)
  if not has_common_settings(domain.crawl) then return nil end
  local settings = domain.crawl.settings
  local is_slower = settings.delay > settings.common_delay or settings.concurrency < settings.common_concurrency
  local pace = load_own(domain.name .. '@' .. (settings.account or ''), domain.name)
  return pace, is_slower or domain.failures > FAILURES_AT_FULL_CONCURRENCY
end

local function hold_until(pace, at)
  if at > now and at > pace.free_at then pace.free_at, pace.token_changed = at, true end
end

local function pause(pace, milliseconds)
  local at = now + milliseconds
  hold_until(pace, at)
  if at > max(now, pace.paused_until) then pace.paused_until, pace.changed = at, true end
end

local function delay_of(domain, pace)
  local settings = domain.crawl.settings
  if pace.is_own then return settings.delay end
  local least = has_common_settings(domain.crawl) and settings.common_delay or settings.delay
  return max(least, domain.crawl_delay, pace.limiter_delay)
end

local function concurrency_of(domain, pace)
  local limit = domain.crawl.settings.concurrency
  if has_common_settings(domain.crawl) and not pace.is_own then
    limit = domain.crawl.settings.common_concurrency
  elseif domain.failures > FAILURES_AT_FULL_CONCURRENCY then
    return 1
  end
  return pace.limiter_concurrency > 0 and min(limit, pace.limiter_concurrency) or limit
end

-- When to look again and why, or nil if this crawl may ask the domain now.
local function obstacle(domain, pace)
  local delay = delay_of(domain, pace)
  if pace.holder or (delay > 0 and (pace.unpaced or pace.renders ~= '')) then return now + RECHECK_MS, 'token' end
  local free_at = pace.free_at
  if delay > 0 then free_at = max(free_at, max(pace.sent_at, restarted_at()) + delay + 1) end
  if free_at > now then return free_at, 'token' end
  local taken, limit = pace.slots, concurrency_of(domain, pace)
  if taken > 0 then limit = min(limit, pace.strictest_concurrency) end
  if pace.loans ~= '' then taken = max(taken, require('lib.loans').requests(pace)) end
  if taken > 0 and taken >= limit then return now + RECHECK_MS, 'slots' end
end

local function place_in_line(pace, crawl)
  for place = 1, #pace.line do
    if pace.line[place] == crawl.name then return place end
  end
end

local function join_line(pace, crawl)
  if place_in_line(pace, crawl) then return end
  table.insert(pace.line, require('lib.line').place_for(crawl, pace.line), crawl.name)
  pace.changed = true
end

-- How much later than the first in line a crawl need look again. It is woken when it comes first, and if all
-- looked at the same moment, the first would wait for a worker behind the rest.
local function patience(pace, crawl)
  return min((place_in_line(pace, crawl) - 1) * PATIENCE_MS_A_PLACE, MOST_PATIENCE_MS)
end

-- Wake and return the first crawl in line that can use its turn.
local function call_next(pace)
  while pace.line[1] do
    local name = pace.line[1]
    local _, crawl = faults.attempt(name, function()
      local waiting = crawls.load(name)
      return waiting and not crawls.obstacle(waiting) and waiting
    end)
    if crawl then
      schedule.wake(crawl, pace.domain_name, max(now, pace.free_at))
      return crawl
    end
    table.remove(pace.line, 1)
    pace.changed = true
  end
end

local function leave_line(pace, crawl)
  local place = place_in_line(pace, crawl)
  if not place then return end
  table.remove(pace.line, place)
  pace.changed = true
  if place == 1 then call_next(pace) end
end

-- Take the crawl out of the domain's line, and out of its key's.
local function leave_lines(domain)
  leave_line(load(domain.name), domain.crawl)
  local own = own_pace(domain)
  if own then leave_line(own, domain.crawl) end
end

-- Returns the gap that must follow this request. If there is one, the lease now holds the token.
local function take_slot(domain, pace, lease_id)
  local delay, limit = delay_of(domain, pace), min(concurrency_of(domain, pace), 1e9)
  local gap = delay > 0 and math.ceil(delay * (1 + domain.crawl.settings.jitter * math.random())) or 0
  pace.strictest_concurrency = pace.slots == 0 and limit or min(pace.strictest_concurrency, limit)
  pace.slots, pace.changed = pace.slots + 1, true
  if gap > 0 then pace.holder, pace.token_changed = lease_id, true else pace.unpaced = true end
  return gap
end

-- Give a new lease one of the domain's slots, and one of its key's if it waited at that pace.
local function take_slots(domain, lease)
  lease.has_slot, lease.delay = true, take_slot(domain, load(domain.name), lease.id)
  local own, applies = own_pace(domain)
  if applies then lease.own_pace, lease.own_delay = own.name, take_slot(domain, own, lease.id) end
end

-- If nothing was sent (a cache hit, a forbidden URL), the token comes back unspent.
local function release_token(pace, lease, sent)
  local gap = pace.is_own and lease.own_delay or lease.delay
  if pace.holder == lease.id then
    pace.holder, pace.token_changed = false, true
    local has_address = lease.address and lease.address ~= '' and not pace.is_own
    if has_address then require('lib.addresses').release(lease, sent) end
    if sent then
      pace.sent_at = now
      hold_until(pace, now + gap + 1) -- the clock is rounded down
    end
  elseif sent and gap == 0 then
    pace.sent_at, pace.changed = now, true
  end
end

local function release_slot(pace, lease, sent)
  release_token(pace, lease, sent)
  pace.slots, pace.changed = max(pace.slots - 1, 0), true
  if pace.renders ~= '' then require('lib.loans').end_render(pace, lease.id) end
  if pace.slots == 0 then pace.unpaced, pace.renders = false, '' end
  call_next(pace)
end

-- Call `release(pace, lease, sent)` for each pace at which the lease has a slot.
local function for_each_pace(release, lease, sent)
  release(load(lease.domain_name), lease, sent)
  if lease.own_pace and lease.own_pace ~= '' then release(load_own(lease.own_pace, lease.domain_name), lease, sent) end
end

local function pass_token_on(pace, lease, sent)
  release_token(pace, lease, sent)
  call_next(pace)
end

local function release_tokens(lease, sent)
  for_each_pace(pass_token_on, lease, sent)
end

local function release_slots(lease, sent)
  for_each_pace(release_slot, lease, sent)
end

local function save()
  for name, pace in pairs(loaded) do
    if pace.token_changed then
      local left = max(pace.free_at - now, pace.holder and constants.LEASE_MS or 0)
      if left > 0 then
        call('SET', keys.token(name), pace.holder or 'spent', 'PX', base.integer(left))
      else
        call('DEL', keys.token(name))
      end
    end
    if pace.changed or pace.token_changed then
      if pace.slots > 0 then
        call('SET', keys.pace(name), pace_row.format(pace))
      else
        call('SET', keys.pace(name), pace_row.format(pace), 'PX', KEPT_MS)
      end
    end
  end
end

return {
  RECHECK_MS = RECHECK_MS, load = load, own_pace = own_pace, save = save, restarted_at = restarted_at,
  hold_until = hold_until, pause = pause, delay_of = delay_of, obstacle = obstacle,
  join_line = join_line, patience = patience, call_next = call_next, leave_line = leave_line,
  leave_lines = leave_lines, take_slots = take_slots, release_tokens = release_tokens, release_slots = release_slots,
}
