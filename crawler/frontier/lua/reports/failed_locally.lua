-- The request failed for a cause on our side. Put the entry back as it was, and ease off.
--
-- While no URL of the crawl ends, the pauses grow and hold the whole crawl. In the end it stops as incomplete.
--
-- Arguments:
--   reason: text
--   longest_pause_seconds: number
--   patience_seconds: number

local base = require('lib.base')
local crawls = require('lib.crawls')
local leases = require('lib.leases')

local now = base.now
local SHORTEST_PAUSE_MS = 250
local PAUSE_SHARE = 0.25 -- of the time that the fault has lasted

return function(lease, report)
  local crawl, stats = lease.crawl, lease.crawl.stats
  local ended = stats.pages + stats.discarded
  if stats.ended_at_local_fault ~= ended then
    crawls.set(crawl, 'ended_at_local_fault', ended)
    crawls.set(crawl, 'local_fault_since', now)
  end
  local lasted = now - stats.local_fault_since
  local pause = math.min(math.floor(lasted * PAUSE_SHARE), base.milliseconds(report.longest_pause_seconds))
  crawls.set(crawl, 'local_fault', report.reason)
  if pause > SHORTEST_PAUSE_MS then crawls.set(crawl, 'held_until', now + pause) end
  leases.requeue(lease, report.lease_sent, { wait = math.max(pause, SHORTEST_PAUSE_MS) })
  if lasted > base.milliseconds(report.patience_seconds) then
    crawls.end_incomplete(crawl, 'a fault on our side did not pass (' .. report.reason .. ')')
  end
end
