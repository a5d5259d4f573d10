-- Sharing a worker between parties (see ready.lua), however many crawls each has.
--
-- The party with the fewest visits under way in this worker goes first. So each party that can use them gets
-- an equal part of the worker's places, and a party's slow sites use up only its own.
--
-- A place cannot be taken back from a request that hangs. So one party may never have the worker's last places,
-- nor all of those for failing domains.

local base = require('lib.base')
local crawls = require('lib.crawls')
local demands = require('lib.demand')
local faults = require('lib.faults')
local keys = require('keys')
local ready = require('lib.ready')

local call, now = redis.call, base.now
local CRAWLS_A_CLAIM, PARTIES_A_CLAIM = 16, 16
local PLACES_A_SPARE = 8 -- a party may have this many for each that is left
local FAILING_PLACES_OWED = 4

local by_name, contenders = {}, {}

local function party_named(demand, name)
  if not by_name[name] then
    local party = { name = name, crawls = {}, running = 0, is_waited_for = ready.is_waited_for(name) }
    local own_failing, others_failing = 0, 0
    for _, share in ipairs(demand.shares) do
      if share.party == name then
        party.running, own_failing = share.running, share.failing
      else
        others_failing = others_failing + share.failing
      end
    end
    party.failing_owed = math.min(others_failing, FAILING_PLACES_OWED) - own_failing
    contenders[#contenders + 1], by_name[name] = party, party
    party.arrival = #contenders
  end
  return by_name[name]
end

-- Let a crawl take part in this claim, if the worker serves it.
local function enter(demand, crawl)
  if crawl.party or not demands.serves(demand, crawl) then return end
  local party = party_named(demand, ready.party_of(crawl) or '')
  party.crawls[#party.crawls + 1], party.is_idle, crawl.party = crawl, false, party
end

local function load_crawl(name)
  return (select(2, faults.attempt(name, function() return crawls.load(name) end)))
end

-- Enter up to `most` of a party's due crawls, and send the party to the back of the parties.
local function enter_crawls_of(demand, party_name, most)
  local last = base.integer(most - 1 + #demand.declined_versions)
  local listed = call('ZRANGE', keys.ready_of(party_name), '0', last, 'WITHSCORES')
  if not listed[1] then return call('ZREM', keys.PARTIES, party_name) end
  call('ZADD', keys.PARTIES, base.integer(math.max(tonumber(listed[2]), now)), party_name)
  for i = 1, #listed, 2 do
    if tonumber(listed[i + 1]) > now then break end
    local crawl = call('ZSCORE', keys.READY, listed[i]) and load_crawl(listed[i])
    if crawl then enter(demand, crawl) else ready.leave_party(party_name, listed[i]) end
  end
end

-- Enter the crawls that have been due longest. If more are due than that, enter some of each party's too.
local function enter_due(demand, wanted)
  local due = 0
  for _, listed in ipairs(demands.ready_crawls(demand, CRAWLS_A_CLAIM)) do
    if listed.at > now then break end
    local crawl = load_crawl(listed.name)
    if crawl and demands.serves(demand, crawl) then enter(demand, crawl) else ready.forget(listed.name) end
    due = due + 1
  end
  if due < CRAWLS_A_CLAIM or demand.named then return end
  local names = call('ZRANGEBYSCORE', keys.PARTIES, '-inf', base.now_text, 'LIMIT', '0', base.integer(PARTIES_A_CLAIM))
  for _, name in ipairs(names) do
    enter_crawls_of(demand, name, math.min(wanted, math.ceil(2 * CRAWLS_A_CLAIM / #names)))
  end
end

local function goes_before(a, b)
  if a.running ~= b.running then return a.running < b.running end
  if a.is_waited_for ~= b.is_waited_for then return a.is_waited_for end
  return a.arrival < b.arrival
end

-- How many more places a party may take, of the `spare` ones that the worker has at the very most.
local function allowance(demand, party, spare)
  if demand.named then return spare end -- a caller's own worker
  return math.ceil((PLACES_A_SPARE * spare - party.running) / (PLACES_A_SPARE + 1))
end

-- The parties that may still use a lease, in the order to serve them, each with its `share` of `wanted`.
-- The shares bring the first parties level with one another, and leave out those that have more already.
-- Then, whether a party was left out to keep places spare.
local function next_round(demand, wanted, spare)
  for _, crawl in pairs(crawls.loaded) do enter(demand, crawl) end -- this script may have given them work
  local waiting, is_held_back = {}, false
  for _, party in ipairs(contenders) do
    if allowance(demand, party, spare) <= 0 then
      is_held_back = true
    elseif not party.is_idle then
      waiting[#waiting + 1] = party
    end
  end
  table.sort(waiting, goes_before)
  local round, places = {}, wanted
  for _, party in ipairs(waiting) do
    if round[1] and party.running >= places / #round then break end
    round[#round + 1], places = party, places + party.running
  end
  for _, party in ipairs(round) do
    party.share = math.min(math.ceil(places / #round) - party.running, allowance(demand, party, spare))
  end
  return round, is_held_back
end

return { enter_due = enter_due, next_round = next_round }
