-- A domain's token and slots, which all crawls share.
--
-- The token is taken at the claim and held until the request is reported sent; the delay runs from
-- then. Crawls that find the domain busy wait in line in `waiters`, and so take turns.

local PACE_KEPT_MS = 3600000
local RECHECK_MS = 1000 -- for waits that a commit should end; this only covers a crawl that stops

local paces, started_at = {}, nil

-- When Redis last started. It may have forgotten the requests sent just before.
local function restarted_at()
  started_at = started_at or tonumber(call('HGET', PREFIX .. '_server', 'restarted_at') or 0)
  return started_at
end

local function load_pace(name)
  if paces[name] then return paces[name] end
  local row = call('GET', PREFIX .. '_pace:' .. name) or '0 0 0 0 0 0 0 - '
  local slots, limit, unpaced, sent_at, free_at, slow, cap, holder, line =
    string.match(row, '^(%d+) (%d+) (%d) (%d+) (%d+) (%d+) (%d+) (%S+) (.*)')
  local pace = {
    name = name, waiters = {},
    slots = tonumber(slots),
    limit = tonumber(limit), -- the strictest concurrency among those who hold a slot
    unpaced = unpaced == '1', -- a crawl with no delay holds a slot, and may send at any moment
    sent_at = tonumber(sent_at), free_at = tonumber(free_at),
    slow = tonumber(slow), cap = tonumber(cap), -- what the rate limiter asked for
    holder = holder ~= '-' and holder,
  }
  if not pace.holder then
    local left = call('PTTL', PREFIX .. 'token:' .. name)
    pace.free_at = left > 0 and now + left or 0
  end
  for waiter in string.gmatch(line, '%S+') do pace.waiters[#pace.waiters + 1] = waiter end
  paces[name] = pace
  return pace
end

local function hold_until(pace, at)
  if at > math.max(pace.free_at, now) then pace.free_at, pace.token_changed = at, true end
end

local function mark_sent(pace, delay)
  pace.sent_at, pace.changed = now, true
  if delay > 0 then hold_until(pace, now + delay + 1) end -- the clock is rounded down
end

local function delay_of(domain, pace)
  return math.max(domain.crawl.settings.delay, domain.crawl_delay, pace.slow)
end

local function concurrency_of(domain, pace)
  if domain.failures > 0 then return 1 end
  local limit = domain.crawl.settings.concurrency
  return pace.cap > 0 and math.min(limit, pace.cap) or limit
end

-- When to look again and why, or nil if this crawl may ask the domain now.
local function pace_obstacle(domain, pace)
  local delay = delay_of(domain, pace)
  if pace.holder or (delay > 0 and pace.unpaced) then return now + RECHECK_MS, 'token' end
  local free_at = pace.free_at
  if delay > 0 then free_at = math.max(free_at, math.max(pace.sent_at, restarted_at()) + delay + 1) end
  if free_at > now then return free_at, 'token' end
  if pace.slots > 0 and pace.slots >= math.min(pace.limit, concurrency_of(domain, pace)) then
    return now + RECHECK_MS, 'slots'
  end
end

local function place_in_line(pace, crawl)
  for place, name in ipairs(pace.waiters) do
    if name == crawl.name then return place end
  end
end

local function join_line(pace, crawl)
  if place_in_line(pace, crawl) then return end
  pace.waiters[#pace.waiters + 1], pace.changed = crawl.name, true
end

-- Wake and return the first crawl in line that can use its turn.
local function call_next(pace)
  while pace.waiters[1] do
    local crawl = load_crawl(pace.waiters[1])
    if crawl and not crawl_obstacle(crawl) then
      wake(load_domain(crawl, pace.name), math.max(now, pace.free_at))
      return crawl
    end
    table.remove(pace.waiters, 1)
    pace.changed = true
  end
end

local function leave_line(pace, crawl)
  local place = place_in_line(pace, crawl)
  if not place then return end
  table.remove(pace.waiters, place)
  pace.changed = true
  if place == 1 then call_next(pace) end
end

-- Returns the gap that must follow this request.
local function take_slot(domain, pace, token)
  local delay, limit = delay_of(domain, pace), math.min(concurrency_of(domain, pace), 1e9)
  pace.limit = pace.slots == 0 and limit or math.min(pace.limit, limit)
  pace.slots, pace.changed = pace.slots + 1, true
  if delay == 0 then
    pace.unpaced = true
    return 0
  end
  pace.holder, pace.token_changed = token, true
  return math.ceil(delay * (1 + domain.crawl.settings.jitter * math.random()))
end

-- If nothing was sent (a cache hit, a forbidden URL), the token comes back unspent.
local function release_token(pace, lease, sent)
  if pace.holder == lease.token then
    pace.holder, pace.token_changed = false, true
    if sent then mark_sent(pace, lease.delay) end
  elseif sent and lease.delay == 0 then
    mark_sent(pace, 0)
  end
end

local function release_slot(pace, lease, sent)
  release_token(pace, lease, sent)
  pace.slots, pace.changed = math.max(pace.slots - 1, 0), true
  if pace.slots == 0 then pace.unpaced = false end
  call_next(pace)
end

local function save_paces()
  for name, pace in pairs(paces) do
    if pace.token_changed then
      local left = math.max(pace.free_at - now, pace.holder and LEASE_MS or 0)
      local key = PREFIX .. 'token:' .. name
      if left > 0 then call('SET', key, pace.holder or 'spent', 'PX', left) else call('DEL', key) end
    end
    if pace.changed or pace.token_changed then
      local key = PREFIX .. '_pace:' .. name
      local row = string.format(
        '%d %d %d %d %d %d %d %s %s', pace.slots, pace.limit, pace.unpaced and 1 or 0, pace.sent_at,
        pace.free_at, pace.slow, pace.cap, pace.holder or '-', table.concat(pace.waiters, ' '))
      if pace.slots > 0 then call('SET', key, row) else call('SET', key, row, 'PX', PACE_KEPT_MS) end
    end
  end
end

-- Write back everything that the script loaded and changed. Every script that writes ends with this.
local function save()
  for _, crawl in pairs(crawls) do
    if crawl then save_domains(crawl) end
  end
  save_paces()
  save_crawls()
end
