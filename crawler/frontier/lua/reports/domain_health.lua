-- Note what a response says about its domain. After several failures in a row, a probe goes first.
--
-- Arguments:
--   failed_origin: text     Empty if the origin answered.
--   may_be_one_url: flag    The failure counts only if a probe can ask for a known page.
--   pause_seconds: number   For the whole domain, and every crawl.
--   pace: Pace?             What the rate limiter now asks for.
-- Pace:
--   delay_seconds: number
--   concurrency: integer

local base = require('lib.base')
local constants = require('constants')
local coverage = require('lib.coverage')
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
  paces.pause(pace, base.milliseconds(report.pause_seconds))
  lease.pause = base.milliseconds(report.pause_seconds) -- for a redirect that follows
  local counts = report.failed_origin ~= '' and coverage.find(lease.crawl, report.failed_origin)
  local has_known_page = counts and counts.last_page ~= ''
  local failed = report.failed_origin ~= '' and (has_known_page or not report.may_be_one_url)
  domain.failures, domain.changed = failed and domain.failures + 1 or 0, true
  if domain.failures < FAILURES_BEFORE_PROBE or lease.rank == constants.ORIGIN_RANK then return end
  if has_known_page or domains.unfinished(domain) > 1 then origins.probe(domain, report.failed_origin) end
end
