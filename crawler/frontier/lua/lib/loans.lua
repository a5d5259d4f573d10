-- Slots that are lent to the requests of pages in a browser.
--
-- A lease whose page is being rendered keeps its slot, so no other page is claimed in its place. But it sends
-- nothing more itself, so that slot is free to be lent. Each request of a render borrows a slot. No render
-- holds one while it waits for another, so renders cannot block each other for good.
--
-- A pace keeps two lists, as items with commas between. `renders` has the ids of those leases, and `loans`
-- has ID@EXPIRY. The expiry frees the slots of a worker that has died.

local base = require('lib.base')

local function items(list)
  local found = {}
  for item in string.gmatch(list, '[^,]+') do found[#found + 1] = item end
  return found
end

local function rewrite(pace, field, list)
  local text = table.concat(list, ',')
  if text ~= pace[field] then pace[field], pace.changed = text, true end
end

-- The loans that have not expired, apart from the one named.
local function live_loans(pace, except_id)
  local live = {}
  for _, loan in ipairs(items(pace.loans)) do
    local id, expiry = string.match(loan, '^(.*)@(%d+)$')
    if id and id ~= except_id and tonumber(expiry) > base.now then live[#live + 1] = loan end
  end
  return live
end

local function end_render(pace, lease_id)
  local others = {}
  for _, id in ipairs(items(pace.renders)) do
    if id ~= lease_id then others[#others + 1] = id end
  end
  rewrite(pace, 'renders', others)
  return others
end

local function begin_render(pace, lease_id)
  local renders = end_render(pace, lease_id)
  renders[#renders + 1] = lease_id
  rewrite(pace, 'renders', renders)
end

local function lend(pace, id, expiry)
  local loans = live_loans(pace, id)
  loans[#loans + 1] = id .. '@' .. base.integer(expiry)
  rewrite(pace, 'loans', loans)
end

local function take_back(pace, id)
  rewrite(pace, 'loans', live_loans(pace, id))
end

-- How many requests the domain may be answering now.
local function requests(pace)
  return pace.slots - #items(pace.renders) + #live_loans(pace)
end

return { begin_render = begin_render, end_render = end_render, lend = lend, take_back = take_back, requests = requests }
