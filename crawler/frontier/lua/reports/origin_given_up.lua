-- For a while, every URL of the origin ends with this verdict, and the origin is asked nothing.
--
-- Arguments:
--   origin: text
--   verdict: Verdict
--   unless_robots_kept: flag
-- Verdict:
--   outcome: text
--   reason: text

local base = require('lib.base')
local coverage = require('lib.coverage')
local origins = require('lib.origins')
local schedule = require('lib.schedule')

return function(lease, report)
  if report.unless_robots_kept and origins.keep_robots(lease.crawl, report.origin) then return end
  if coverage.find(lease.crawl, report.origin) then
    local counts = coverage.of(lease.crawl, report.origin)
    counts.down, counts.cause = true, report.verdict.reason
  end
  origins.give_up(lease.crawl, report.origin, report.verdict.outcome, report.verdict.reason)
  schedule.wake(lease.crawl, lease.domain_name, base.now) -- its entries now need no token
end
