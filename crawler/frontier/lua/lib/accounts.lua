-- The credits of the API keys. A page in flight reserves one, so that a key is never overdrawn.

local base = require('lib.base')
local keys = require('keys')

local loaded = {}

-- Nil if there is no account, or it is unlimited.
local function load(id)
  if not id then return nil end
  if not loaded[id] then
    local credits, reserved = unpack(redis.call('HMGET', keys.account(id), 'credits', 'reserved'))
    loaded[id] = { credits = tonumber(credits), reserved = tonumber(reserved) or 0, changed = false }
  end
  return loaded[id].credits and loaded[id] or nil
end

local function reserve(account, credits)
  account.reserved, account.changed = account.reserved + credits, true
end

local function spend(account)
  account.credits, account.changed = account.credits - 1, true
end

local function save()
  for id, account in pairs(loaded) do
    if account.changed then
      redis.call(
        'HSET', keys.account(id),
        'credits', base.integer(account.credits), 'reserved', base.integer(account.reserved))
    end
  end
end

return { load = load, reserve = reserve, spend = spend, save = save }
