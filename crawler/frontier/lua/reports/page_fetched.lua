-- Store a page and end its lease. A copy of a stored page is refused, and its lease stays open.
--
-- Arguments:
--   packed_record: bytes
--   url_hash: bytes       Of the URL as queued.
--   final_url: text       The URL that answered, in canonical form.
--   final_hash: bytes
--   twin_hash: bytes      Empty if the URL has no twins.
--   marks: text[]         Counters to add one to.
-- Returns a Receipt that names the stored page, if this one is a copy.

local accounts = require('lib.accounts')
local crawls = require('lib.crawls')
local leases = require('lib.leases')
local owners = require('lib.owners')

return function(lease, page)
  local crawl, account, sent = lease.crawl, lease.crawl.account, page.lease_sent
  if crawl.stats.pages >= crawl.settings.max_pages or (account and account.credits <= 0) then
    return leases.requeue(lease, sent, {}) -- the limit was lowered under it
  end
  local original, vacant = owners.find_original(crawl, page)
  if original then return { duplicate_of = original } end
  if page.final_hash ~= page.url_hash then
    local has_own_entry = not require('lib.links').mark_seen(crawl, page.final_hash) and not vacant
    if has_own_entry and owners.step_back(lease, sent, page.final_url) then return end
  end
  crawls.emit(crawl, page.packed_record, page.marks)
  owners.record(lease, page)
  lease.domain.pages = lease.domain.pages + 1
  if account then
    accounts.spend(account)
    crawls.count(crawl, 'credits_spent', 1)
  end
  leases.finish(lease, sent, 'pages')
  if crawl.settings.recrawl == 1 then redis.call('HDEL', crawl.keys.previous, lease.entry) end
end
