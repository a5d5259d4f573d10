-- Put the entry back for another try.
--
-- Arguments:
--   notes: json            The worker's own, for the entry's next lease.
--   wait_seconds: number

local base = require('lib.base')
local leases = require('lib.leases')
local queue = require('lib.queue')

return function(lease, report)
  local state = queue.read_state(lease.crawl, lease.entry, lease.rank)
  state.notes = report.notes
  queue.write_state(lease.crawl, lease.entry, state)
  leases.requeue(lease, report.lease_sent, { wait = base.milliseconds(report.wait_seconds) })
end
