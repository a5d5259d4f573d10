-- Where workers find the crawls that may have work: sorted sets of their names, by when each is due.
--
-- A crawl that relies on the cluster's workers is also listed under its *party*, so that a claim finds it behind
-- any number of another party's. A party is an API key's scrapes, or its other crawls. Those that have no key
-- count as one key's.

local base = require('lib.base')
local keys = require('keys')

local call = redis.call
local SCRAPES, CRAWLS = 'scrapes:', 'crawls:'

local function key_of(crawl)
  return crawl.settings.reserved == 1 and keys.READY_RESERVED or keys.READY
end

-- Nil for the crawl of a `crawl` run, which has workers of its own.
local function party_of(crawl)
  local settings = crawl.settings
  if settings.drainer == 'owner' then return nil end
  return (settings.drainer == 'transient' and SCRAPES or CRAWLS) .. (settings.account or '')
end

local function is_waited_for(party)
  return string.sub(party, 1, #SCRAPES) == SCRAPES
end

local function leave_party(party, name)
  local key = keys.ready_of(party)
  if call('ZREM', key, name) == 1 and call('EXISTS', key) == 0 then call('ZREM', keys.PARTIES, party) end
end

-- A crawl that was served in this script goes to the back. Any other keeps its place, if that is better.
local function list(crawl, at)
  local score, party = base.integer(at), crawl.settings.reserved ~= 1 and party_of(crawl)
  local function add_to(key)
    if crawl.served then call('ZADD', key, score, crawl.name) else call('ZADD', key, 'LT', score, crawl.name) end
  end
  add_to(key_of(crawl))
  if not party then return end
  add_to(keys.ready_of(party))
  call('ZADD', keys.PARTIES, 'LT', score, party)
end

local function unlist(crawl)
  call('ZREM', key_of(crawl), crawl.name)
  local party = party_of(crawl)
  if party then leave_party(party, crawl.name) end
end

-- Unlist a crawl whose settings may be gone or damaged.
local function forget(name, account_id)
  call('ZREM', keys.READY, name)
  call('ZREM', keys.READY_RESERVED, name)
  for _, kind in ipairs({ SCRAPES, CRAWLS }) do leave_party(kind .. (account_id or ''), name) end
end

return {
  key_of = key_of, party_of = party_of, is_waited_for = is_waited_for,
  list = list, unlist = unlist, leave_party = leave_party, forget = forget,
}
