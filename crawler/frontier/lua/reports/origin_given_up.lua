-- For a while, every URL of the origin ends with this verdict, and the origin is asked nothing.
--
-- Arguments:
--   origin: text
--   verdict: Verdict
-- Verdict:
--   outcome: text
--   reason: text

local base = require('lib.base')
local origins = require('lib.origins')
local schedule = require('lib.schedule')

return function(lease, report)
  origins.give_up(lease.crawl, report.origin, report.verdict.outcome, report.verdict.reason)
  schedule.wake(lease.crawl, lease.domain_name, base.now) -- its entries now need no token
end
