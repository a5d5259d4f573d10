-- Store a page and end its lease. The lease stays open if the page is refused as a copy of a stored one,
-- or if it must wait its turn.
--
-- Arguments:
--   packed_record: bytes
--   url_hash: bytes       Of the URL as queued.
--   final_url: text       The URL that answered, in canonical form.
--   final_hash: bytes
--   twin_hash: bytes      Empty if the URL has no twins, or if its content key finds them.
--   content_key: bytes    Empty if it is not to be compared.
--   is_wanted: flag       Equal content elsewhere does not make it a duplicate.
--   lease.keeps_order: flag
--   canonical: Link?      Another URL that the page names as its own.
--   look: Look?
--   marks: text[]         Counters to add one to.
-- Returns a Receipt unless the lease has ended.

local accounts = require('lib.accounts')
local crawls = require('lib.crawls')
local leases = require('lib.leases')
local order = require('lib.order')
local owners = require('lib.owners')
local turn = require('lib.turn')

local call = redis.call

local function learn_from(lease, look)
  if not look and not lease.domain.has_misses then return end -- an ordinary site has nothing to teach
  local shapes = require('lib.shapes')
  local worth = look and require('lib.looks').judge(lease, look) or 'fruit'
  if worth == 'view' or worth == 'empty' then
    shapes.note_miss(lease, worth)
  elseif worth == 'unknown' then
    shapes.note_doubt(lease)
  else
    shapes.note_fruit(lease, worth == 'date')
  end
end

local function store(lease, page)
  local crawl = lease.crawl
  crawls.emit(crawl, page.packed_record, page.marks)
  owners.record(lease, page)
  lease.domain.pages = lease.domain.pages + 1
  if crawl.account then
    accounts.spend(crawl.account)
    crawls.count(crawl, 'credits_spent', 1)
  end
  leases.finish(lease, page.lease_sent, 'pages')
  if crawl.settings.recrawl == 1 then call('HDEL', crawl.keys.previous, lease.entry) end
end

return function(lease, page)
  local crawl, account, sent = lease.crawl, lease.crawl.account, page.lease_sent
  if crawl.stats.pages >= crawl.settings.max_pages or (account and account.credits <= 0) then
    return leases.requeue(lease, sent, {}) -- the limit was lowered under it
  end
  local receipt = turn.check(lease, page)
  if receipt then return receipt end
  local original, vacant = owners.find_original(crawl, page)
  if original then
    -- A redirect got to its URL first. That usually spares the request, so it is no miss.
    local is_spared = page.final_hash == page.url_hash and call('HEXISTS', crawl.keys.owners, page.url_hash) == 1
    if not is_spared then require('lib.shapes').note_miss(lease, 'duplicate', original) end
    order.leave(lease.domain, lease.entry) -- the next need not wait for its discard
    return { duplicate_of = original }
  end
  if page.canonical and require('lib.canonical').step_back(lease, page) then return end
  if page.final_hash ~= page.url_hash then
    local has_own_entry = not require('lib.links').mark_seen(crawl, page.final_hash) and not vacant
    if has_own_entry and owners.step_back(lease, sent, page.final_url) then return end
  end
  learn_from(lease, page.look)
  store(lease, page)
end
