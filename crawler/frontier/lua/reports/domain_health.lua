-- Note what a response says about its domain. After several failures in a row, a probe goes first.
--
-- Arguments:
--   failed_origin: text     Empty if the origin answered.
--   pause_seconds: number   For the whole domain, and every crawl.
--   pace: Pace?             What the rate limiter now asks for.
-- Pace:
--   delay_seconds: number
--   concurrency: integer

local base = require('lib.base')
local constants = require('constants')
local domains = require('lib.domains')
local origins = require('lib.origins')
local paces = require('lib.paces')

local FAILURES_BEFORE_PROBE = 3

return function(lease, report)
  local domain, pace = lease.domain, paces.load(lease.domain_name)
  if report.pace then
    pace.limiter_delay = base.milliseconds(report.pace.delay_seconds)
    pace.limiter_concurrency, pace.changed = report.pace.concurrency, true
  end
  paces.hold_until(pace, base.now + base.milliseconds(report.pause_seconds))
  domain.failures, domain.changed = report.failed_origin == '' and 0 or domain.failures + 1, true
  if domain.failures < FAILURES_BEFORE_PROBE or lease.rank == constants.ORIGIN_RANK then return end
  local origin = origins.load(lease.crawl, report.failed_origin)
  if domains.unfinished(domain) > 1 and not origin.asking and not origin.verdict then
    origins.ask(domain, report.failed_origin, 'probe')
  end
end
