-- Put the entry back under its target's domain, so that the hop waits for that domain's token.
--
-- Arguments:
--   notes: json       The worker's own, for the entry's next lease.
--   target: text
--   domain: text      The target's.
--   url_hash: bytes   Of the URL as queued. Empty unless it is a page's.

local domains = require('lib.domains')
local leases = require('lib.leases')
local owners = require('lib.owners')
local queue = require('lib.queue')

return function(lease, report)
  local crawl, is_page = lease.crawl, report.url_hash ~= ''
  if is_page then owners.vacate(crawl, report.url_hash) end
  local state = queue.read_state(crawl, lease.entry, lease.rank)
  local how = { domain = domains.load(crawl, report.domain), last = is_page and owners.waits_alongside(lease, report.target) }
  if how.domain ~= lease.domain then how.wait = lease.pause end -- its own domain is paused as a whole
  leases.requeue(lease, report.lease_sent, how)
  state.target, state.notes = report.target, report.notes
  queue.write_state(crawl, lease.entry, state)
end
