-- The limit on requests a second to one IP address, over all its domains and all crawls.
--
-- A request counts against its address from its claim until a second after it was sent. A domain that finds
-- its address full is given a turn, a time at the end of its crawl's line, and is not looked at before then.

local base = require('lib.base')
local constants = require('constants')
local keys = require('keys')

local call, integer, now = redis.call, base.integer, base.now
local WINDOW_MS = 1001 -- the clock is rounded down
local TURN_SLACK = 1.05 -- turns come a little slower than room does, since connecting takes time
local ADDRESS_KEPT_MS, REQUESTS_KEPT_MS = '3600000', '60000'

-- False if no worker has resolved the host lately.
local function of_host(host)
  return call('MGET', keys.address(host))[1]
end

local function remember(host, address)
  call('SET', keys.address(host), address, 'PX', ADDRESS_KEPT_MS)
end

-- When the address next has room for one of this crawl's requests.
local function room_at(crawl, address)
  local key = keys.address_requests(address)
  if type(redis.pcall('ZREMRANGEBYSCORE', key, '-inf', base.now_text)) ~= 'number' then call('DEL', key) end
  if call('ZCARD', key) < crawl.settings.address_limit then return now end
  return math.min(base.first_score(key), now + WINDOW_MS)
end

-- When the domain should look again, or nil if it may send a request to the address now.
local function wait_until(domain, address)
  if domain.address_turn > now then return domain.address_turn end
  local crawl, has_turn = domain.crawl, domain.address_turn > 0
  local line_end = tonumber(call('HGET', crawl.keys.address_turns, address)) or 0
  local at = room_at(crawl, address)
  domain.changed = true
  if at == now and (has_turn or line_end <= now) then
    if line_end > 0 and line_end <= now then call('HDEL', crawl.keys.address_turns, address) end
    domain.address_turn = 0
    return nil
  end
  local gap = math.ceil(1000 * TURN_SLACK / crawl.settings.address_limit)
  domain.address_turn = math.max(at, line_end + gap)
  call('HSET', crawl.keys.address_turns, address, integer(domain.address_turn))
  return domain.address_turn
end

local function count_until(lease, at)
  local key = keys.address_requests(lease.address)
  redis.pcall('ZADD', key, integer(at), lease.id)
  call('PEXPIRE', key, REQUESTS_KEPT_MS)
end

local function reserve(lease, address)
  lease.address = address
  count_until(lease, now + constants.LEASE_MS)
end

-- The lease's request has been sent, or never will be.
local function release(lease, sent)
  count_until(lease, sent and now + WINDOW_MS or now)
end

return { of_host = of_host, remember = remember, wait_until = wait_until, reserve = reserve, release = release }
