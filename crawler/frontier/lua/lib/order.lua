-- The order of a domain's pages under bfs: plainest first, and stored in the order they were claimed.
--
-- Of two pages with the same content the first is kept, so that must not be a matter of which answers sooner.
-- `domain.order` lists the ids of the domain's open leases in order, each followed by a comma.
-- Waiting costs round trips, so it is kept up only for a domain's first paths and its first queries,
-- and again after each miss.

local find, gsub, sub, min = string.find, string.gsub, string.sub, math.min
local WATCHFUL_PAGES = 32
local HOP = '*,' -- holds the turn of an entry between a redirect and its next lease

-- Seeds go in the order they were given.
local function applies(crawl, rank)
  return rank > 0 and crawl.settings.plainest_first == 1
end

-- A URL's place in its rank, from 1 to under 2^20 - 1. Redis puts equal places in alphabetical order.
local function place_of(url, is_suspicious)
  local mark, parameters, address = find(url, '?', 1, true), 0, url
  if mark then
    address = sub(url, 1, mark)
    parameters = 1 + select(2, gsub(sub(url, mark), '&', ''))
  end
  local _, slashes = gsub(address, '/', '')
  return (is_suspicious and 2 ^ 19 or 0) + min(parameters, 15) * 2 ^ 15 + min(slashes, 31) * 2 ^ 10 + min(#url, 1000)
end

local function replace(domain, old, new)
  local order = ',' .. domain.order
  local start, last = find(order, ',' .. old, 1, true)
  if start then domain.order = sub(order, 2, start) .. new .. sub(order, last + 1) end
  return start
end

-- Early leases wait for the rank before theirs, so that must not wait for them.
local function has_later_rank_open(domain, rank)
  local later = domain.levels[rank + 1]
  return later and later.open > 0
end

local function take(lease, is_hop)
  local domain = lease.domain
  if is_hop and replace(domain, HOP, lease.id .. ',') then return end
  if not applies(lease.crawl, lease.rank) then return end
  local counter = find(lease.entry, '?', 1, true) and 'queries_watched' or 'paths_watched'
  if domain[counter] >= WATCHFUL_PAGES then return end
  domain[counter] = domain[counter] + 1
  if domain.in_flight == 1 and not is_hop and not find(domain.order, HOP, 1, true) then domain.order = '' end
  if has_later_rank_open(domain, lease.rank) then
    domain.order = lease.id .. ',' .. domain.order
  else
    domain.order = domain.order .. lease.id .. ','
  end
end

local function leave(lease)
  local domain, own = lease.domain, lease.id .. ','
  if sub(domain.order, 1, #own) == own then
    domain.order = sub(domain.order, #own + 1)
  elseif domain.order ~= '' then
    replace(domain, own, '')
  end
end

local function hold_for_hop(lease)
  replace(lease.domain, lease.id .. ',', HOP)
end

-- Whether a lease that was claimed earlier is still open. Once a report is overdue, nobody waits for those again.
local function must_wait(lease, report)
  local domain, is_overdue = lease.domain, report.lease_is_overdue
  local at = find(domain.order, lease.id .. ',', 1, true)
  if not at or at == 1 then return false end
  if is_overdue then domain.order, domain.changed = sub(domain.order, at), true end
  return not is_overdue
end

-- The id of the lease whose turn it is.
local function first(domain)
  return string.match(domain.order, '^[^,]*')
end

return {
  applies = applies, place_of = place_of, take = take, leave = leave, hold_for_hop = hold_for_hop,
  must_wait = must_wait, first = first, WAIT = { must_wait = true },
}
