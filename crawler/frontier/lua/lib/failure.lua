-- Ending a crawl as `failed`. This relies on none of the crawl's keys, since any may be the cause.

local accounts = require('lib.accounts')
local base = require('lib.base')
local crawls = require('lib.crawls')
local keys = require('keys')
local lease_row = require('rows.lease')
local leases = require('lib.leases')
local ready = require('lib.ready')

local call = redis.call

-- A crawl's setting, or nil if it is not there or cannot be read.
local function setting(name, field)
  local value = redis.pcall('HGET', keys.of(name).settings, field)
  return type(value) == 'string' and value or nil
end

local function clear_unless_hash(key)
  if call('TYPE', key).ok ~= 'hash' then call('DEL', key) end
end

local function account_id_of(name)
  if setting(name, 'id') then return setting(name, 'account') end
  for _, id in ipairs(call('ZRANGE', keys.ACCOUNTS, '0', '-1')) do
    if type(redis.pcall('ZSCORE', keys.owned(id), name)) == 'string' then return id end
  end
end

local stranded = {} -- by the crawl's name

-- Take back a lease whose crawl could not deal with it. What it shares with other crawls is given
-- back now. Its entry waits in the crawl's `stranded` hash, from which repair.lua queues it again.
local function strand(lease)
  leases.release(lease, true)
  local name = lease.crawl_name
  if lease.rank >= 0 then
    local readable, account = pcall(accounts.load, account_id_of(name))
    if readable and account then accounts.reserve(account, -1) end
  end
  stranded[name] = stranded[name] or {}
  table.insert(stranded[name], lease)
end

-- Call this after the crawl has been saved.
local function store(name, cause)
  local crawl_keys = keys.of(name)
  if call('EXISTS', crawl_keys.settings, crawl_keys.stats) == 0 then return end
  clear_unless_hash(crawl_keys.stats)
  local stats = base.read_hash(crawl_keys.stats)
  local crawl = { keys = crawl_keys, stats = stats, changed = {} }
  crawls.fill_in_stats(crawl)
  for _, lease in ipairs(stranded[name] or {}) do
    clear_unless_hash(crawl_keys.stranded)
    call('HSET', crawl_keys.stranded, lease.id, lease_row.format(lease))
    if stats.leases > 0 then crawls.count(crawl, 'leases', -1) end
    if lease.rank >= 0 and stats.in_flight > 0 then crawls.transfer(crawl, 'in_flight', 'queued') end
  end
  if stats.status ~= 'failed' and stats.status ~= 'cancelled' then
    crawls.stop(crawl, 'failed')
    crawls.set(crawl, 'error', cause)
  end
  crawls.set(crawl, 'needs_repair', 1)
  crawls.save(crawl)
  ready.forget(name, setting(name, 'account'))
  if setting(name, 'drainer') == 'sink' then call('SADD', keys.UNDRAINED, name) end
end

return { account_id_of = account_id_of, strand = strand, store = store }
