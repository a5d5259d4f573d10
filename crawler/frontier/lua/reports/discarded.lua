-- Store a discard and end its lease.
--
-- Arguments:
--   packed_record: bytes
--   url_hash: bytes
--   outcome: text
--   reason: text
--   domain: text           Of the URL as queued, under which `retry_failed` would queue it again.
--   lease.depth: integer
--   marks: text[]          Counters to add one to.

local crawls = require('lib.crawls')
local failed_row = require('rows.failed')
local leases = require('lib.leases')
local owners = require('lib.owners')
local retryable = require('constants.retryable')

return function(lease, report)
  local crawl = lease.crawl
  local example = lease.entry .. ' ' .. report.outcome .. ' ' .. report.reason
  redis.call('HSETNX', crawl.keys.examples, 'first_discard', example)
  owners.vacate(crawl, report.url_hash)
  crawls.emit(crawl, report.packed_record, report.marks)
  crawls.count(crawl, 'discarded:' .. report.outcome, 1)
  leases.finish(lease, report.lease_sent, 'discarded')
  if retryable[report.outcome] then
    local failed = { outcome = report.outcome, rank = lease.rank, depth = report.lease_depth, domain = report.domain }
    redis.call('HSET', crawl.keys.failed, lease.entry, failed_row.format(failed))
  end
end
