-- What is decided about a page's entry just before its lease, so as to spare its request.
--
-- Under bfs nothing is decided out of turn: an entry is then either requested or made to wait. See turn.lua.

local domains = require('lib.domains')
local fruitless = require('lib.fruitless')
local order = require('lib.order')
local owners = require('lib.owners')
local shapes = require('lib.shapes')

local MISSES_EXPECTED = 20 -- of the entries in flight, however many they are

-- Whether nothing that is leased or delayed goes before the entry at the head of a rank's queue.
local function is_next(domain, rank)
  if not order.applies(domain.crawl, rank) then return domain.in_flight == 0 end
  if domains.has_earlier(domain, rank) then return false end
  local first = order.first(domain, rank)
  return not first or redis.call('ZSCORE', domain.crawl.keys.frontier, first) ~= false
end

local function as_duplicate(domain, rank, entry, state, original)
  if state.stepped_back then require('lib.canonical').note_right(domain) end
  if state.stepped_back or state.target ~= '' then -- it has had a request
    shapes.note_miss({ crawl = domain.crawl, domain = domain, rank = rank, entry = entry }, 'duplicate', original)
  end
  return { outcome = 'duplicate', reason = original }
end

-- Returns 'wait' until the entries before it have ended, 'set_aside' if the entry has left the queue,
-- or nil and perhaps a Verdict if it is to be leased. `may_hold` is whether there is room for more
-- pages that wait their turn.
return function(domain, rank, entry, state, may_hold)
  local is_ordered, in_turn = order.applies(domain.crawl, rank), is_next(domain, rank)
  if is_ordered and not in_turn and not may_hold then return 'wait' end
  local is_untried = state.target == '' and not state.notes:find('%w') and state.lapses == 0
  if is_ordered or is_untried then
    local ahead = in_turn and 0 or math.min(math.max(domain.in_flight, 1), MISSES_EXPECTED)
    local decision = fruitless.screen(domain, rank, entry, state, ahead)
    if decision then return decision end
  end
  if state.same_as == '' then return nil end
  local original, may_come = owners.expected_original(domain.crawl, entry, state)
  if original and (in_turn or not is_ordered) then return nil, as_duplicate(domain, rank, entry, state, original) end
  return (original or may_come) and not in_turn and 'wait' or nil
end
