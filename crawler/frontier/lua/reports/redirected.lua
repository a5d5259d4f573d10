-- Put the entry back under its target's domain, so that the hop waits for that domain's token.
--
-- Arguments:
--   notes: json       The worker's own, for the entry's next lease.
--   target: text
--   domain: text      The target's.
--   url_hash: bytes   Of the URL as queued. Empty unless it is a page's.
--   target_hash: bytes  Empty unless a stored page with the target's URL would make the hop needless.
--   lease.keeps_order: flag

local domains = require('lib.domains')
local leases = require('lib.leases')
local order = require('lib.order')
local owners = require('lib.owners')
local queue = require('lib.queue')
local turn = require('lib.turn')

return function(lease, report)
  local crawl, is_page = lease.crawl, report.url_hash ~= ''
  local is_ordered = is_page and order.applies(crawl, lease.rank)
  -- A hop that keeps its place has no bearing on other entries, so only one that gives it up waits its turn.
  local receipt = is_ordered and owners.is_behind(lease, report.target) and turn.check(lease, report)
  if receipt then return receipt end
  if is_page then owners.vacate(crawl, report.url_hash) end
  local state = queue.read_state(crawl, lease.entry, lease.rank)
  local how = { domain = domains.load(crawl, report.domain) }
  how.last = is_page and owners.expect_target(lease, state, report.target, report.target_hash)
  if how.domain ~= lease.domain then how.wait = lease.pause end -- its own domain is paused as a whole
  leases.requeue(lease, report.lease_sent, how)
  state.target, state.notes = report.target, report.notes
  queue.write_state(crawl, lease.entry, state)
end
