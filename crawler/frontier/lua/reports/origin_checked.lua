-- A robots.txt fetch or a probe is over, so the URLs that waited for it may go on.
--
-- Arguments:
--   domain: text                  The one that they wait under.
--   robots_txt: bytes?            Empty if the site has no rules. Absent if they were not read.
--   crawl_delay_seconds: number

local base = require('lib.base')
local leases = require('lib.leases')
local origins = require('lib.origins')
local schedule = require('lib.schedule')

local LONGEST_DELAY_SECONDS = 1e9

return function(lease, report)
  local crawl, origin = lease.crawl, origins.name_of(lease.entry)
  if report.robots_txt then
    local crawl_delay = math.ceil(math.min(report.crawl_delay_seconds, LONGEST_DELAY_SECONDS) * 1000)
    origins.share_robots(crawl, origin, report.robots_txt, crawl_delay)
  end
  origins.stop_asking(crawl, origin)
  schedule.wake(crawl, report.domain, base.now)
  leases.finish(lease, report.lease_sent)
end
