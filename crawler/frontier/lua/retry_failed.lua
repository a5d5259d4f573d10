-- Queue again some of the URLs that were discarded for a cause that may pass.
--
-- Arguments:
--   crawl: text
--   urls: bytes[]     Fields of its `failed` hash.
-- Results:
--   queued: integer

local base = require('lib.base')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local failed_row = require('rows.failed')
local queue = require('lib.queue')
local transaction = require('lib.transaction')

local call = redis.call

local function retry(crawl, url)
  local row = call('HGET', crawl.keys.failed, url)
  if not row then return false end
  local failed = failed_row.parse(row)
  queue.add(domains.load(crawl, failed.domain), failed.rank, failed.depth, url)
  call('HDEL', crawl.keys.failed, url)
  crawls.count(crawl, 'discarded', -1)
  crawls.count(crawl, 'discarded:' .. failed.outcome, -1)
  if failed.origin ~= '' then
    local counts = coverage.of(crawl, failed.origin)
    counts.down = false
    if failed.lost then counts.lost = counts.lost - 1 end
  end
  return true
end

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    local queued = 0
    for _, url in ipairs(args.urls) do
      if retry(crawl, url) then queued = queued + 1 end
    end
    if queued > 0 then
      crawls.set(crawl, 'retried_at', base.now) -- origins that were given up on get a new try
      crawls.reopen_if_completed(crawl)
      call('DEL', crawl.keys.challenging)
      call('HDEL', crawl.keys.examples, 'first_discard')
    end
    return { queued = queued }
  end)
end
