-- Which crawls a worker serves.
--
-- Demand:
--   wanted: integer              How many leases it has room for.
--   failing: integer             How many of those may be for failing domains.
--   may_hold: flag               It has room for more pages that wait their turn.
--   large: integer               How many may be for pages and sitemaps. The claim ends with the last.
--   held: integer                How many it holds.
--   shares: Share[]              How many of those are each party's. See parties.lua.
--   spare: integer               How many more it could hold, were all those to stall.
--   only_crawls: text[]?         The crawls that it serves. Without them, all but the reserved.
--   declined_versions: text[]    The versions of those that it cannot serve.
-- Share:
--   party: text
--   running: integer
--   failing: integer

local base = require('lib.base')
local keys = require('keys')

local call = redis.call

local function set_of(list)
  local set = {}
  for _, member in ipairs(list) do set[member] = true end
  return set
end

-- Call this first.
local function prepare(demand)
  demand.named = demand.only_crawls and set_of(demand.only_crawls)
  demand.declined = demand.declined_versions[1] and set_of(demand.declined_versions)
end

local function serves(demand, crawl)
  if demand.declined and demand.declined[crawl.settings.version] then return false end
  if demand.named then return demand.named[crawl.name] end
  return crawl.settings.reserved ~= 1
end

local function declines(demand, name)
  return demand.declined and demand.declined[redis.pcall('HGET', keys.of(name).settings, 'version')]
end

local function named_crawls(demand)
  local ready = {}
  for name in pairs(demand.named) do
    local at = call('ZSCORE', keys.READY_RESERVED, name) or call('ZSCORE', keys.READY, name)
    if at and not declines(demand, name) then ready[#ready + 1] = { name = name, at = tonumber(at) } end
  end
  table.sort(ready, function(a, b) return a.at < b.at end)
  return ready
end

-- The first crawls in turn that this worker serves, as { name, at }: at most `most`, due or not.
local function ready_crawls(demand, most)
  if demand.named then return { unpack(named_crawls(demand), 1, most) } end
  local last = most - 1 + #demand.declined_versions -- each of those hides at most one crawl
  local flat, ready = call('ZRANGE', keys.READY, '0', base.integer(last), 'WITHSCORES'), {}
  for i = 1, #flat, 2 do
    if #ready == most then break end
    if not declines(demand, flat[i]) then ready[#ready + 1] = { name = flat[i], at = tonumber(flat[i + 1]) } end
  end
  return ready
end

-- Whether any worker holds a lease that could lead to more work for this one.
local function has_leases_out(demand)
  if not demand.named then return call('EXISTS', keys.EXPIRIES) == 1 end
  for name in pairs(demand.named) do
    if (tonumber(redis.pcall('HGET', keys.of(name).stats, 'leases')) or 0) > 0 then return true end
  end
  return false
end

return { prepare = prepare, serves = serves, ready_crawls = ready_crawls, has_leases_out = has_leases_out }
