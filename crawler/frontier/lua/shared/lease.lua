-- Leases. An entry is in exactly one place: a queue, the delayed set, or a lease. Only the holder of
-- the lease's token can move it on, and that is the fence which makes a late commit do nothing.

local EXPIRIES, LEASES = PREFIX .. '_expiries', PREFIX .. '_leases'
local leases = {}

-- What is known of an entry beyond its place in the queue. Most entries have no row and need none.
-- `target` is where a redirect chain has got to, and `notes` is the worker's own business.
local function read_state(crawl, entry, rank)
  local row = call('HGET', crawl.prefix .. 'entries', entry)
  if not row then return { depth = math.max(rank, 0), lapses = 0, target = '', notes = '' } end
  local depth, lapses, target, notes = string.match(row, '^(%d+) (%d+) (%S*) (.*)')
  return { depth = tonumber(depth), lapses = tonumber(lapses), target = target, notes = notes, stored = true }
end

local function write_state(crawl, entry, state)
  local row = state.depth .. ' ' .. state.lapses .. ' ' .. state.target .. ' ' .. state.notes
  call('HSET', crawl.prefix .. 'entries', entry, row)
end

local function write_lease(lease)
  call('HSET', LEASES, lease.token, string.format(
    '%s %s %d %d %d %d %s', lease.crawl.name, lease.domain.name, lease.rank, lease.slot and 1 or 0,
    lease.delay, lease.claimed_at, lease.entry))
end

-- The ownership check: false unless the lease is still live.
local function load_lease(token)
  if leases[token] == nil then
    local row = call('HGET', LEASES, token) or ''
    local name, domain, rank, slot, delay, claimed_at, entry =
      string.match(row, '^(%S+) (%S+) (%S+) (%d) (%d+) (%d+) (.*)')
    local crawl = name and load_crawl(name)
    leases[token] = crawl and {
      token = token, crawl = crawl, domain = load_domain(crawl, domain), rank = tonumber(rank),
      slot = slot == '1', delay = tonumber(delay), claimed_at = tonumber(claimed_at), entry = entry,
    } or false
  end
  return leases[token]
end

-- Count a lease in (+1) or out (-1) of everything that it reserves.
local function tally(lease, by)
  local crawl, domain = lease.crawl, lease.domain
  local level = rank_of(domain, lease.rank)
  level.open = level.open + by
  count(crawl, 'leases', by)
  if lease.rank < 0 then return end
  domain.in_flight = domain.in_flight + by
  local account = crawl.account
  if account then account.reserved, account.changed = account.reserved + by, true end
end

local function open_lease(lease)
  local level = rank_of(lease.domain, lease.rank)
  level.waiting = level.waiting - 1
  call('ZREM', (range_of(lease.domain, lease.rank)), lease.entry)
  tally(lease, 1)
  if lease.rank >= 0 then transfer(lease.crawl, 'queued', 'in_flight') end
  write_lease(lease)
  call('ZADD', EXPIRIES, now + LEASE_MS, lease.token)
end

local function close_lease(lease, sent)
  leases[lease.token] = false
  call('HDEL', LEASES, lease.token)
  call('ZREM', EXPIRIES, lease.token)
  tally(lease, -1)
  local pace = lease.slot and load_pace(lease.domain.name)
  if pace then release_slot(pace, lease, sent) end
  wake(lease.domain, math.max(now, pace and pace.free_at or 0))
end

-- Put a leased entry back, perhaps under another domain or for a later time. It goes first in its
-- rank, unless `place` is 'last'.
local function requeue(lease, sent, domain, at, place)
  close_lease(lease, sent)
  if lease.rank >= 0 then transfer(lease.crawl, 'in_flight', 'queued') end
  if at > now then
    push_later(domain, lease.rank, lease.entry, at)
  else
    push(domain, lease.rank, lease.entry, place ~= 'last')
  end
end

-- Take back a lease whose worker will not commit it. The request may have left just now.
local function revoke(token, blame)
  local lease = load_lease(token)
  if not lease then
    call('HDEL', LEASES, token)
    call('ZREM', EXPIRIES, token)
    return
  end
  if blame and lease.claimed_at >= restarted_at() then -- a restart of Redis is no page's fault
    local state = read_state(lease.crawl, lease.entry, lease.rank)
    state.lapses = state.lapses + 1
    write_state(lease.crawl, lease.entry, state)
  end
  requeue(lease, true, lease.domain, now)
end
