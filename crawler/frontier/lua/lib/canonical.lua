-- Letting the URL that a page names as canonical go first. The content decides whether it is a duplicate.

local leases = require('lib.leases')
local links = require('lib.links')
local order = require('lib.order')
local owners = require('lib.owners')
local queue = require('lib.queue')
local shapes = require('lib.shapes')

local call = redis.call

-- A wrong canonical costs a second request, so a domain's are heeded only while they have credit.
local function row_name(domain)
  return 'canonicals of ' .. domain.name
end

local function note_right(domain)
  shapes.credit(domain, row_name(domain), shapes.FRUIT)
end

-- Put the page back behind its canonical URL, unless that has ended. Returns whether it stepped back.
local function step_back(lease, page)
  local crawl, domain = lease.crawl, lease.domain
  local state = queue.read_state(crawl, lease.entry, lease.rank)
  if state.stepped_back then
    shapes.debit(domain, row_name(domain), 'duplicate', shapes.QUERY_COST)
    return false
  end
  if shapes.load(domain, row_name(domain)).credit <= 0 then return false end
  local owner = call('HGET', crawl.keys.owners, page.canonical.url_hash)
  if owner and owner ~= owners.VACANT then return false end
  local may_be_in_flight = not owner and not order.applies(crawl, lease.rank)
    and call('SISMEMBER', crawl.keys.seen, page.canonical.url_hash) == 1
  if not links.advance(lease, page.canonical, true) and not may_be_in_flight then return false end
  state.stepped_back = true
  owners.expect_original(state, page.content_key, true)
  queue.write_state(crawl, lease.entry, state)
  leases.requeue(lease, page.lease_sent, { last = true })
  return true
end

return { step_back = step_back, note_right = note_right }
