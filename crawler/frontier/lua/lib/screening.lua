-- What is decided about a page's entry just before its lease, so as to spare its request.

local fruitless = require('lib.fruitless')
local owners = require('lib.owners')
local shapes = require('lib.shapes')

local function as_duplicate(domain, rank, entry, state, original)
  if state.stepped_back then require('lib.canonical').note_right(domain) end
  if state.stepped_back or state.target ~= '' then -- it has had a request
    shapes.note_miss({ crawl = domain.crawl, domain = domain, rank = rank, entry = entry }, 'duplicate', original)
  end
  return { outcome = 'duplicate', reason = original }
end

-- Returns 'wait' until the entries before it have ended, 'set_aside' if the entry has left the queue,
-- or nil and perhaps a Verdict if it is to be leased.
return function(domain, rank, entry, state)
  local open = domain.crawl.settings.breadth_first == 0 and domain.in_flight or domain.levels[rank].open
  if state.same_as ~= '' then
    local original, may_come = owners.expected_original(domain.crawl, entry, state)
    if original then return nil, as_duplicate(domain, rank, entry, state, original) end
    return may_come and open > 0 and 'wait' or nil
  end
  local is_untried = state.target == '' and not state.notes:find('%w') and state.lapses == 0
  if is_untried and state.depth > 0 and domain.crawl.settings.learns_shapes == 1 then
    return fruitless.screen(domain, rank, entry, state, open)
  end
end
