-- Leases. An entry is in exactly one place: a queue, the delayed set, or a lease. Only the worker that
-- knows the lease's id can move it on, and that is the fence which makes a late commit do nothing.

local accounts = require('lib.accounts')
local base = require('lib.base')
local constants = require('constants')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local faults = require('lib.faults')
local keys = require('keys')
local lease_row = require('rows.lease')
local order = require('lib.order')
local origins = require('lib.origins')
local paces = require('lib.paces')
local queue = require('lib.queue')
local schedule = require('lib.schedule')

local call, now = redis.call, base.now

local loaded = {} -- by id. False once it is known not to be live.
local opened, rewritten, closed = {}, {}, {} -- for save()

local function forget(id)
  loaded[id], closed[#closed + 1] = false, id
end

-- Read up to a few thousand leases with one command, before any of them has been changed.
local function load_all(ids)
  local rows = ids[1] and call('HMGET', keys.LEASES, unpack(ids))
  for i = 1, #ids do
    local readable, lease = pcall(lease_row.parse, rows[i])
    if readable then lease.id = ids[i] end
    loaded[ids[i]] = readable and lease
  end
end

-- The ownership check: false unless the lease is still live.
local function find(id)
  if loaded[id] == nil then load_all({ id }) end
  return loaded[id]
end

local function release_slot(lease, sent)
  if not lease.has_slot then return end
  paces.release_slots(lease, sent)
  lease.has_slot = false
end

-- Give back the domain's slot and token, and keep the lease.
local function keep_without_slot(lease, sent)
  release_slot(lease, sent)
  rewritten[#rewritten + 1] = lease
end

-- The lease must wait its turn, and meanwhile does not count as a request.
local function hold(lease, sent)
  if lease.is_held then return end
  lease.is_held = true
  crawls.count(lease.crawl, 'held', 1)
  keep_without_slot(lease, sent)
  schedule.wake(lease.crawl, lease.domain_name, now)
end

-- End the lease as far as other crawls can tell. Its own crawl's counters are the caller's business.
local function release(lease, sent)
  forget(lease.id)
  release_slot(lease, sent)
end

-- Run `work(lease, argument)` with the lease's crawl and domain loaded. An error fails the crawl and
-- takes the lease back. Returns whether the work got to its end, and then its result.
local function attempt(lease, work, argument)
  local ok, result = faults.attempt(lease.crawl_name, function()
    lease.crawl = crawls.load(lease.crawl_name) or error('the crawl has no settings')
    lease.domain = domains.load(lease.crawl, lease.domain_name)
    return work(lease, argument)
  end)
  if not ok and loaded[lease.id] then require('lib.failure').strand(lease) end
  return ok, result
end

-- Count a lease in (+1) or out (-1) of everything that it reserves.
local function tally(lease, by)
  local crawl, domain = lease.crawl, lease.domain
  local level = domains.level_of(domain, lease.rank)
  level.open = level.open + by
  crawls.count(crawl, 'leases', by)
  if lease.rank < 0 then return crawls.count(crawl, 'chores', by) end
  crawls.count(crawl, 'in_flight', by)
  domain.in_flight = domain.in_flight + by
  if crawl.account then accounts.reserve(crawl.account, by) end
end

-- Take an entry out of its queue. With `needs_slot`, the lease takes one of the domain's slots.
local function open(id, domain, rank, entry, needs_slot)
  local crawl = domain.crawl
  if rank ~= domains.PREFETCH_RANK then queue.take(domain, rank, entry) end
  local lease = {
    id = id, crawl = crawl, crawl_name = crawl.name, domain = domain, domain_name = domain.name,
    rank = rank, entry = entry, claimed_at = now, has_slot = false, delay = 0, own_delay = 0,
  }
  if needs_slot then paces.take_slots(domain, lease) end
  opened[#opened + 1] = lease
  tally(lease, 1)
  return lease
end

local function close(lease, sent)
  local free_at = now
  if lease.has_slot then
    release_slot(lease, sent)
    free_at = math.max(now, paces.load(lease.domain_name).free_at)
  end
  forget(lease.id)
  tally(lease, -1)
  if lease.is_held then crawls.count(lease.crawl, 'held', -1) end
  schedule.wake(lease.crawl, lease.domain_name, free_at)
end

-- The entry has reached its end. A page's is counted under `stat`.
local function finish(lease, sent, stat)
  local crawl, url = lease.crawl, lease.entry
  close(lease, sent)
  order.leave(lease.domain, lease.entry)
  if stat then crawls.count(crawl, stat, 1) end
  local state = queue.stored_state(crawl, lease.entry)
  if state then
    if state.target ~= '' then url = state.target end
    call('HDEL', crawl.keys.entries, lease.entry)
  end
  if stat == 'pages' then coverage.note_page(crawl, origins.name_of(url), url) end
end

-- Put a leased entry back, first in its rank or in its old place in the order.
-- `how` may give another `domain`, a `wait`, or `last`.
local function requeue(lease, sent, how)
  if lease.rank == domains.PREFETCH_RANK then
    require('lib.prefetch').abandon(lease, sent)
    return finish(lease, sent)
  end
  local domain = how.domain or lease.domain
  if how.last or domain ~= lease.domain then order.leave(lease.domain, lease.entry) end
  if how.wait and how.wait > 0 then
    queue.push_later(domain, lease.rank, lease.entry, now + how.wait)
  else
    queue.push(domain, lease.rank, lease.entry, not how.last)
  end
  close(lease, sent)
end

local function take_back(lease, blame)
  if blame and not lease.is_held and lease.claimed_at >= paces.restarted_at() then -- a restart of Redis is no page's fault
    local state = queue.read_state(lease.crawl, lease.entry, lease.rank)
    state.lapses = state.lapses + 1
    queue.write_state(lease.crawl, lease.entry, state)
  end
  requeue(lease, true, {}) -- the request may have left just now
end

-- Take back a lease whose worker will not commit it. With `blame`, that counts against its entry.
local function revoke(id, blame)
  local lease = find(id)
  if lease then attempt(lease, take_back, blame) else forget(id) end
end

local function save()
  local rows, expiries = {}, {}
  local expiry = opened[1] and base.integer(now + constants.LEASE_MS)
  for i, lease in ipairs(opened) do
    rows[2 * i - 1], rows[2 * i] = lease.id, lease_row.format(lease)
    expiries[2 * i - 1], expiries[2 * i] = expiry, lease.id
  end
  for _, lease in ipairs(rewritten) do
    rows[#rows + 1] = lease.id
    rows[#rows + 1] = lease_row.format(lease)
  end
  base.call_with_all('HSET', keys.LEASES, rows)
  base.call_with_all('HDEL', keys.LEASES, closed)
  base.call_with_all('ZREM', keys.EXPIRIES, closed)
  base.call_with_all('ZADD', keys.EXPIRIES, expiries)
end

return {
  load_all = load_all,
  find = find, attempt = attempt, open = open, keep_without_slot = keep_without_slot, release = release,
  hold = hold, finish = finish, requeue = requeue, revoke = revoke, save = save,
}
