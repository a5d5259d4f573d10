-- End a `login` entry, and store its session as it now is.
--
-- Arguments:
--   name: text
--   row: bytes
--   stop: text     How the crawl is to stop: failed or incomplete. Empty if it goes on.
--   reason: text

local crawls = require('lib.crawls')
local leases = require('lib.leases')
local sessions = require('lib.sessions')

return function(lease, report)
  local crawl = lease.crawl
  sessions.store(crawl, report.name, report.row)
  leases.finish(lease, report.lease_sent)
  if report.stop == 'incomplete' then
    crawls.end_incomplete(crawl, report.reason)
  elseif report.stop == 'failed' and crawls.is_live(crawl) then
    crawls.stop(crawl, 'failed')
    crawls.set(crawl, 'error', report.reason)
  end
end
