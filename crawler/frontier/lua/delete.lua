-- Free a crawl's keys, whatever state they are in.
--
-- Arguments:
--   crawl: text
--   force: flag      Drop undrained records too.
-- Results:
--   refusal: text?   Why it was not deleted: 'leased' (abandon its leases first) or 'undrained'.
-- Flags: allow-oom

local failure = require('lib.failure')
local faults = require('lib.faults')
local keys = require('keys')
local lease_row = require('rows.lease')
local ready = require('lib.ready')

local call = redis.call

local function has_leases(name)
  if redis.pcall('HGET', keys.of(name).stats, 'leases') == '0' then return false end
  for _, row in ipairs(call('HVALS', keys.LEASES)) do
    local readable, lease = pcall(lease_row.parse, row)
    if readable and lease.crawl_name == name then return true end
  end
  return false
end

return function(args)
  local name, crawl_keys = args.crawl, keys.of(args.crawl)
  if call('EXISTS', crawl_keys.settings, crawl_keys.stats) == 0 then faults.raise('NOCRAWL', name) end
  if has_leases(name) then return { refusal = 'leased' } end
  local undrained = tonumber(redis.pcall('XLEN', crawl_keys.results)) or 0
  if undrained > 0 and not args.force then return { refusal = 'undrained' } end

  local account_id = failure.account_id_of(name)
  if account_id then call('ZREM', keys.owned(account_id), name) end
  for key in pairs(keys.CRAWL_KEYS) do call('UNLINK', crawl_keys[key]) end
  ready.forget(name, account_id)
  for _, list in ipairs({ keys.CRAWLS, keys.TRANSIENT }) do call('ZREM', list, name) end
  call('SREM', keys.UNDRAINED, name)
  return {}
end
