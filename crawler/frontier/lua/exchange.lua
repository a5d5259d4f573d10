-- A worker's one round trip: commit what became of its leases, take back lapsed ones, claim more.
--
-- Arguments: the worker's id, a random number, how many leases it wants, how many of those may be
--   for failing domains, how many it holds; then its reports, each "kind token sent" and that kind's
--   own arguments (see commit.lua).
-- Returns: { an answer a report (0 if the lease is lost), five strings a lease, ms until more is due,
--   1 if no crawl has anything due or leased }
-- uses: crawl domain pace lease links owners commit claim

local IDLE, IDLE_MS = PREFIX .. '_idle', 500
local LAPSES_A_CALL = 500

local worker, random = take(), take()
local claim = { prefix = worker .. '.' .. random .. '.', granted = 0, leases = {} }
claim.wanted, claim.failing = tonumber(take()), tonumber(take())
local held = tonumber(take())
local only = take()
if only ~= '*' then
  claim.only = {}
  for name in string.gmatch(only, '%S+') do claim.only[name] = true end
end
local declined = {}
claim.declines = 0
for version in string.gmatch(take(), '%S+') do declined[version], claim.declines = true, claim.declines + 1 end
IDLE = IDLE .. take()
function claim.serves(name)
  if claim.only and not claim.only[name] then return false end
  local row = call('HMGET', PREFIX .. name .. ':settings', 'version', 'reserved')
  return not declined[row[1]] and (claim.only or row[2] ~= '1')
end
math.randomseed(tonumber(random) % 2147483647)

local answers, ended = {}, 0
while cursor < #ARGV do
  local kind, token, sent = string.match(take(), '^(%S+) (%S+) (%d)')
  local lease = load_lease(token)
  answers[#answers + 1] = reports[kind](lease, sent == '1') or (lease and '' or 0)
  if lease and not leases[token] then ended = ended + 1 end
end

for _, token in ipairs(call('ZRANGEBYSCORE', EXPIRIES, '-inf', now, 'LIMIT', 0, LAPSES_A_CALL)) do
  revoke(token, true)
end

-- Committing and claiming in one step would let a busy worker keep every slot for good. So when
-- another has said that it is idle, this one takes only half and calls it for the rest, until it has
-- come or its word has expired.
local idle = claim.wanted > 0 and call('GET', IDLE)
local sharing = false
if idle and idle ~= worker then
  local due = 0
  for place, ready in ipairs(ready_crawls(claim)) do
    if place > 4 then break end
    due = due + call('ZCOUNT', PREFIX .. ready.name .. ':due', '-inf', now)
  end
  local load = held + math.max(ended, due)
  sharing = load > math.max(held, 1)
  if sharing then
    claim.wanted = math.min(claim.wanted, math.ceil(load / 2) - held)
    call('PUBLISH', PREFIX .. '_wake', idle)
  end
end

local wanted = claim.wanted
if wanted > 0 then claim_leases(claim) end
if wanted > 0 and held + claim.granted == 0 then
  if idle ~= worker then call('SET', IDLE, worker, 'PX', IDLE_MS) end
elseif idle == worker then
  call('DEL', IDLE)
end
save()

local first = ready_crawls(claim)[1]
local due = first and first.at or math.huge
local finished = due == math.huge and call('EXISTS', EXPIRIES) == 0
return { answers, claim.leases, math.max(math.min(due - now, 60000), sharing and 10 or 0), finished and 1 or 0 }
