-- Committing a domain's pages one at a time, in the order of order.lua.
--
-- Which of two copies is kept, which page first has a link, and which shapes are fruitless all depend on what
-- came before. So a lease's findings wait until every entry before it has ended, however long that takes, and
-- a request that was sent ahead of its turn is screened again. A crawl then stores what it would have stored
-- with one request at a time.

local crawls = require('lib.crawls')
local domains = require('lib.domains')
local leases = require('lib.leases')
local order = require('lib.order')

local WAIT, HANDED_BACK = { must_wait = true }, { lease_lost = true }

-- At a limit, the entry whose turn it is could not be leased while the waiting ones keep their places.
local function is_at_limit(domain)
  local crawl = domain.crawl
  local stats, account = crawl.stats, crawl.account
  if stats.pages + stats.in_flight >= crawl.settings.max_pages then return true end
  return domains.is_at_limit(domain) or (account and account.reserved >= account.credits)
end

local function has_come(lease)
  local domain = lease.domain
  if order.first(domain, lease.rank) ~= lease.entry then return not order.score_of(lease.crawl, lease.entry) end
  return not domains.has_earlier(domain, lease.rank)
end

-- Whether the entry proves fruitless now that its turn has come. If so it is set aside, and its lease is over.
local function is_screened_out(lease, report)
  if not lease.domain.has_misses or order.first(lease.domain, lease.rank) ~= lease.entry then return false end
  return require('lib.fruitless').screen_leased(lease, report.lease_sent)
end

-- Nil if the report may be applied now, and otherwise its Receipt. It must have `lease.keeps_order`.
local function check(lease, report)
  if lease.has_turn or not (report.lease_keeps_order and order.applies(lease.crawl, lease.rank)) then return nil end
  if has_come(lease) then
    if is_screened_out(lease, report) then return HANDED_BACK end
  elseif not is_at_limit(lease.domain) then
    if crawls.is_live(lease.crawl) then return WAIT end
    leases.requeue(lease, report.lease_sent, {})
    return HANDED_BACK
  end
  lease.has_turn = true
end

-- The entry that the domain's waiting leases are waiting for, if it has been claimed.
local function awaited(domain)
  local lowest
  for rank, level in pairs(domain.levels) do
    if rank >= 0 and level.waiting + level.open > 0 and (not lowest or rank < lowest) then lowest = rank end
  end
  return lowest and order.first(domain, lowest)
end

return { check = check, awaited = awaited, WAIT = WAIT }
