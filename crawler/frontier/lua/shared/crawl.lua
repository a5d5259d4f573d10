-- A crawl's settings and counters, read once a script and written back by save_crawls.
--
-- Invariant between scripts: discovered = queued + in_flight + pages + discarded. It holds because
-- a page enters only through `queued` and every later change is a transfer().

local call = redis.call
local READY = PREFIX .. '_ready' -- crawls that may have work, by when to look
local RESERVED = PREFIX .. '_reserved'
local clock = call('TIME')
local now = tonumber(clock[1]) * 1000 + math.floor(tonumber(clock[2]) / 1000)
local SEEDING_MS = 30000 -- if whoever adds seeds dies half-way, the crawl goes on after this long
local RATE_WINDOW_MS = 5000
local CREDIT_POLL_MS = 100

local cursor = 0
-- The next argument of the script.
local function take()
  cursor = cursor + 1
  return ARGV[cursor]
end

local function read_hash(key)
  local flat, hash = call('HGETALL', key), {}
  for i = 1, #flat, 2 do hash[flat[i]] = tonumber(flat[i + 1]) or flat[i + 1] end
  return hash
end

local crawls, accounts = {}, {}

-- The credits of the API key that pays for a crawl, or nil if it pays nothing.
local function load_account(id)
  if not id then return nil end
  if not accounts[id] then
    local key = PREFIX .. '_account:' .. id
    local row = call('HMGET', key, 'credits', 'reserved')
    accounts[id] = { key = key, credits = tonumber(row[1] or ''), reserved = tonumber(row[2] or 0) }
  end
  return accounts[id].credits and accounts[id] or nil
end

-- False if there is no such crawl.
local function load_crawl(name)
  if crawls[name] == nil then
    local prefix = PREFIX .. name .. ':'
    local settings = read_hash(prefix .. 'settings')
    crawls[name] = settings.id ~= nil and {
      name = name, prefix = prefix, settings = settings, stats = read_hash(prefix .. 'stats'),
      account = load_account(settings.account), changed = {}, domains = {}, origins = {},
    }
  end
  return crawls[name]
end

local function set_stat(crawl, field, value)
  crawl.stats[field], crawl.changed[field] = value, true
end

local function count(crawl, field, by)
  crawl.stats[field], crawl.changed[field] = (crawl.stats[field] or 0) + by, true
end

local function transfer(crawl, from, to)
  count(crawl, from, -1)
  count(crawl, to, 1)
end

local function is_live(crawl)
  return crawl.stats.status == 'running' or crawl.stats.status == 'pending'
end

-- Make a crawl that has stopped look for work again. If there is none it ends again at once.
local function reopen(crawl)
  set_stat(crawl, 'status', 'running')
  set_stat(crawl, 'stop_reason', '')
end

-- Why the crawl as a whole may not take another lease, or nil if it may.
-- A page in flight reserves its place under the page limit and its credit, so both are exact.
local function crawl_obstacle(crawl)
  local settings, stats, account = crawl.settings, crawl.stats, crawl.account
  if not is_live(crawl) then return stats.status end
  if stats.seeded == 0 and stats.seeding_until > now then return 'seeding' end
  if stats.unwritten_bytes >= settings.undrained_bytes then return 'sink' end
  if stats.pages + stats.in_flight >= settings.max_pages then return 'max_pages' end
  if stats.leases >= settings.max_requests then return 'max_concurrent_requests' end
  if account and account.reserved >= account.credits then return 'credits' end
end

local function first_score(key)
  return tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or math.huge) or math.huge
end

local function stop_reason(crawl, next_work)
  local stats = crawl.stats
  if stats.leases > 0 or stats.seeding_until > now then return nil end
  if stats.queued == 0 and stats.chores == 0 then
    if (stats['skipped:domain_limit'] or 0) > 0 then return 'max_pages_per_domain' end
    return (stats['skipped:depth'] or 0) > 0 and 'max_depth' or 'finished'
  end
  if stats.pages >= crawl.settings.max_pages then return 'max_pages' end
  if next_work == math.huge then return 'max_pages_per_domain' end -- only such domains stay parked
  if crawl.account and crawl.account.credits <= 0 then return 'out_of_credits' end
end

-- End the crawl if nothing is left, and note when a claim should next look at it.
local function settle(crawl)
  local stats = crawl.stats
  local at = math.min(first_score(crawl.prefix .. 'due'), first_score(crawl.prefix .. 'delayed'))
  local reason = is_live(crawl) and stop_reason(crawl, at)
  if reason then
    set_stat(crawl, 'status', reason == 'out_of_credits' and reason or 'completed')
    set_stat(crawl, 'stop_reason', reason)
    if stats.active_at > stats.ended_at then set_stat(crawl, 'ended_at', now) end
  end
  local obstacle = crawl_obstacle(crawl)
  if obstacle then at = obstacle == 'credits' and now + CREDIT_POLL_MS or math.huge end
  if is_live(crawl) and stats.seeding_until > now then at = math.min(at, stats.seeding_until) end
  local READY = crawl.settings.reserved == 1 and RESERVED or READY
  if at == math.huge then
    call('ZREM', READY, crawl.name) -- whatever lifts the obstacle loads the crawl, and so comes here
  elseif crawl.served then
    call('ZADD', READY, math.max(at, now), crawl.name) -- to the back of the line
  else
    call('ZADD', READY, 'LT', math.max(at, now), crawl.name)
  end
end

-- Keep two samples of the page count, from which `status` works out a recent rate.
local function sample_rate(crawl)
  local stats = crawl.stats
  if now - stats.sample_at < RATE_WINDOW_MS then return end
  local fresh = now - stats.sample_at < 4 * RATE_WINDOW_MS
  set_stat(crawl, 'rate_at', fresh and stats.sample_at or now)
  set_stat(crawl, 'rate_pages', fresh and stats.sample_pages or stats.pages)
  set_stat(crawl, 'sample_at', now)
  set_stat(crawl, 'sample_pages', stats.pages)
end

local function save_crawls()
  for _, crawl in pairs(crawls) do
    if crawl then
      if crawl.changed.leases then
        set_stat(crawl, 'active_at', now)
        sample_rate(crawl)
      end
      settle(crawl)
      if crawl.settings.drainer == 'sink' and (crawl.changed.status or crawl.changed.leases) then
        call('SADD', PREFIX .. '_undrained', crawl.name)
      end
      local fields = {}
      for field in pairs(crawl.changed) do
        fields[#fields + 1] = field
        fields[#fields + 1] = crawl.stats[field]
      end
      if #fields > 0 then call('HSET', crawl.prefix .. 'stats', unpack(fields)) end
    end
  end
  for _, account in pairs(accounts) do
    if account.changed then
      call('HSET', account.key, 'credits', account.credits, 'reserved', account.reserved)
    end
  end
end
