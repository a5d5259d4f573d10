-- A crawl's settings (see stored.py), status and counters.
--
-- Between scripts, discovered = queued + in_flight + pages + discarded.

local accounts = require('lib.accounts')
local base = require('lib.base')
local faults = require('lib.faults')
local keys = require('keys')

local now = base.now
local SEEDING_MS = 30000 -- if whoever adds seeds dies half-way, the crawl goes on after this long

local loaded = {}

-- Nil if there is no such crawl.
local function load(name)
  if loaded[name] then return loaded[name] end
  local crawl_keys = keys.of(name)
  local settings = base.read_hash(crawl_keys.settings)
  if not settings.id then return nil end
  loaded[name] = {
    name = name,
    keys = crawl_keys,
    settings = settings,
    stats = base.read_hash(crawl_keys.stats),
    account = accounts.load(settings.account),
    changed = {}, -- the stats to write back
    domains = {}, -- see domains.lua
    origins = {}, -- see origins.lua
    coverage = {}, -- see coverage.lua
    wakes = {}, -- see schedule.lua
  }
  return loaded[name]
end

local function set(crawl, stat, value)
  crawl.stats[stat], crawl.changed[stat] = value, true
end

local function count(crawl, stat, by)
  crawl.stats[stat], crawl.changed[stat] = (crawl.stats[stat] or 0) + by, true
end

local function transfer(crawl, from, to)
  count(crawl, from, -1)
  count(crawl, to, 1)
end

-- Give each stat that is missing the value that it has in a new crawl.
local function fill_in_stats(crawl)
  local initial = {
    status = 'pending', stop_reason = '', seeded = 0, seeding_until = 0,
    discovered = 0, queued = 0, in_flight = 0, pages = 0, discarded = 0, skipped = 0,
    leases = 0, domains = 0, epoch = 0, unwritten_bytes = 0,
    chores = 0, -- entries for site files, whether waiting or leased
    created_at = now, active_at = now, ended_at = 0,
    sample_at = now, sample_pages = 0, rate_at = now, rate_pages = 0,
  }
  for stat, value in pairs(initial) do
    if type(crawl.stats[stat]) ~= type(value) then set(crawl, stat, value) end
  end
end

local function expect_more_seeds(crawl)
  set(crawl, 'seeding_until', now + SEEDING_MS)
end

local function is_live(crawl)
  local status = crawl.stats.status
  return (status == 'running' or status == 'pending') and not faults.causes[crawl.name]
end

-- Make a crawl that has stopped look for work again. If there is none it ends again at once.
local function reopen(crawl)
  set(crawl, 'status', 'running')
  set(crawl, 'stop_reason', '')
  set(crawl, 'ended_at_local_fault', -1) -- see reports/failed_locally.lua
end

local function reopen_if_completed(crawl)
  if crawl.stats.status == 'completed' then reopen(crawl) end
end

local function stop(crawl, status)
  set(crawl, 'status', status)
  set(crawl, 'stop_reason', status)
  set(crawl, 'ended_at', now)
end

local function end_incomplete(crawl, reason)
  if not is_live(crawl) then return end
  stop(crawl, 'completed')
  set(crawl, 'stop_reason', 'incomplete')
  set(crawl, 'incomplete_reason', reason) -- it stays until the crawl next ends
end

-- Why the crawl as a whole may not take another lease, or nil if it may.
-- A page in flight reserves its place under the page limit and its credit, so both are exact.
local function obstacle(crawl)
  local settings, stats, account = crawl.settings, crawl.stats, crawl.account
  if not is_live(crawl) then return 'stopped' end
  if stats.seeded == 0 and stats.seeding_until > now then return 'seeding' end
  if (stats.held_until or 0) > now then return 'local_fault' end
  if stats.unwritten_bytes >= settings.undrained_bytes then return 'sink' end
  if stats.pages + stats.in_flight >= settings.max_pages then return 'max_pages' end
  if stats.leases - (stats.held or 0) >= settings.max_requests then return 'max_concurrent_requests' end
  if account and account.reserved >= account.credits then return 'credits' end
end

-- Append a record to the results stream, and add one to each counter that `marks` names.
local function emit(crawl, packed_record, marks)
  redis.call('XADD', crawl.keys.results, '*', 'record', packed_record)
  count(crawl, 'unwritten_bytes', #packed_record)
  for i = 1, marks and #marks or 0 do count(crawl, 'marked:' .. marks[i], 1) end
end

local function save(crawl)
  local fields = {}
  for stat in pairs(crawl.changed) do
    local value = crawl.stats[stat]
    fields[#fields + 1] = stat
    fields[#fields + 1] = type(value) == 'number' and base.integer(value) or value
  end
  base.call_with_all('HSET', crawl.keys.stats, fields)
end

return {
  loaded = loaded, load = load, save = save, emit = emit,
  set = set, count = count, transfer = transfer, fill_in_stats = fill_in_stats,
  expect_more_seeds = expect_more_seeds, is_live = is_live, obstacle = obstacle,
  reopen = reopen, reopen_if_completed = reopen_if_completed, stop = stop, end_incomplete = end_incomplete,
}
