-- Handing out leases: to each party its share, to its crawls in turn, and to a crawl's domains as they fell due.

local affinity = require('lib.affinity')
local base = require('lib.base')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local faults = require('lib.faults')
local parties = require('lib.parties')
local queue = require('lib.queue')
local schedule = require('lib.schedule')
local serve_entry = require('lib.next_lease')

local now = base.now
local ROUNDS, MOST_STEPS = 8, 1000
local DOMAINS_A_LEASE = 2 -- more are looked at than can be served, so that some are this worker's own
local MOST_ORIGINS = 16 -- a domain stays with the worker that read its robots.txt, so these are dealt out in turn
local MOST_RECORDINGS = 8 -- they need no slot, so nothing else keeps a worker from taking them all at once

local function has_room(claim)
  return claim.wanted > 0 and claim.steps > 0
end

-- Give the crawl up to `share` leases. Returns whether any of its domains was due.
local function serve_crawl(claim, crawl, share)
  local first_visit = not crawl.served
  crawl.served = true
  if crawls.obstacle(crawl) then return false end
  if first_visit then queue.promote(crawl, base.now_text) end
  local last = #claim.grants + share
  local function has_share()
    return #claim.grants < last and has_room(claim) and not crawls.obstacle(crawl)
  end
  local due = schedule.due_domains(crawl, math.max(DOMAINS_A_LEASE * share, 16))
  for _, name in ipairs(affinity.own_first(crawl, due, claim.worker_tag)) do
    if not has_share() then break end
    local domain, more = domains.load(crawl, name), true
    while more and has_share() do
      claim.steps = claim.steps - 1
      more = serve_entry(claim, domain)
    end
    if more then schedule.postpone(domain, now) end -- behind the domains that have waited longer
  end
  return #due > 0
end

-- Give a party up to its share of leases, in equal parts to its crawls.
local function serve_party(claim, party)
  local before, share = #claim.grants, math.ceil(party.share / #party.crawls)
  party.is_idle = true
  for _, crawl in ipairs(party.crawls) do
    local left = party.share - (#claim.grants - before)
    if left <= 0 or not has_room(claim) then break end
    local _, was_due = faults.attempt(crawl.name, function() return serve_crawl(claim, crawl, math.min(share, left)) end)
    if was_due then party.is_idle = false end
  end
  party.running = party.running + #claim.grants - before
end

-- Lease up to `wanted` entries, and return their Grants. Their ids start with `id_prefix`.
-- Then, whether work that is due was left for want of places that its party may take.
return function(worker_id, demand, wanted, id_prefix)
  local claim = {
    demand = demand, wanted = wanted, failing = demand.failing, recordings = MOST_RECORDINGS, id_prefix = id_prefix,
    large = demand.large, origins = MOST_ORIGINS, steps = MOST_STEPS, grants = {}, worker_tag = affinity.tag_of(worker_id),
  }
  parties.enter_due(demand, wanted)
  for _ = 1, ROUNDS do
    if not has_room(claim) then break end
    local round, is_held_back = parties.next_round(demand, claim.wanted, demand.spare - #claim.grants)
    if not round[1] then return claim.grants, is_held_back end
    for _, party in ipairs(round) do serve_party(claim, party) end
  end
  return claim.grants
end
