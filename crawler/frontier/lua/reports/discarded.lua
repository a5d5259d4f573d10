-- Store a discard and end its lease.
--
-- Arguments:
--   packed_record: bytes
--   url_hash: bytes
--   outcome: text
--   reason: text
--   domain: text           Of the URL as queued, under which `retry_failed` would queue it again.
--   lease.depth: integer
--   lease.keeps_order: flag
--   lease.target: text
--   marks: text[]          Counters to add one to.

local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local failed_row = require('rows.failed')
local leases = require('lib.leases')
local origins = require('lib.origins')
local owners = require('lib.owners')
local retryable = require('constants.retryable')
local turn = require('lib.turn')

local LOSSES = {
  timeout = true, connection_error = true, discarded_after_retries = true, robots_unreachable = true, blocked = true,
  extraction_failed = true,
}
local MISSES = { noindex = true, not_html = true, trap = true } -- a duplicate was noted when it was found
local FORBIDDEN = 'HTTP 403' -- no loss by itself, but it is also how a ban begins
local CHALLENGES_A_PROBE = 3

local function had_answered(lease, origin)
  local crawl = lease.crawl
  if coverage.find(crawl, origin) then return true end
  return crawl.settings.recrawl == 1 and redis.call('HEXISTS', crawl.keys.previous, lease.entry) == 1
end

-- A site's last URL may hide the rest of it, so a probe finds out whether the URL failed or the site.
local function note_failure(lease, report, origin)
  local counts = coverage.of(lease.crawl, origin)
  counts.cause = report.reason
  if LOSSES[report.outcome] then
    counts.lost = counts.lost + 1
    if origins.load(lease.crawl, origin).verdict then counts.down = true end
  end
  local is_last = domains.unfinished(lease.domain) == 0
  local is_challenged = report.outcome == 'blocked' and counts.lost % CHALLENGES_A_PROBE == 0
  if counts.last_page ~= '' and (is_last or is_challenged) then origins.probe(lease.domain, origin) end
end

return function(lease, report)
  local receipt = turn.check(lease, report)
  if receipt then return receipt end
  local crawl = lease.crawl
  local example = lease.entry .. ' ' .. report.outcome .. ' ' .. report.reason
  redis.call('HSETNX', crawl.keys.examples, 'first_discard', example)
  owners.vacate(crawl, report.url_hash)
  if MISSES[report.outcome] then require('lib.shapes').note_miss(lease, report.outcome) end
  crawls.emit(crawl, report.packed_record, report.marks)
  crawls.count(crawl, 'discarded:' .. report.outcome, 1)
  leases.finish(lease, report.lease_sent, 'discarded')
  local origin = origins.name_of(report.lease_target ~= '' and report.lease_target or lease.entry)
  local may_be_outage = (LOSSES[report.outcome] or report.reason == FORBIDDEN) and had_answered(lease, origin)
  if may_be_outage or retryable[report.outcome] then
    local failed = { outcome = report.outcome, rank = lease.rank, depth = report.lease_depth, domain = report.domain }
    if may_be_outage then failed.origin, failed.lost = origin, LOSSES[report.outcome] end
    redis.call('HSET', crawl.keys.failed, lease.entry, failed_row.format(failed))
  end
  if may_be_outage then note_failure(lease, report, origin) end
end
