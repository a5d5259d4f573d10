-- Create a crawl, or store new options for one.
--
-- Arguments:
--   crawl: text
--   replaces: text?   The version that the caller read. Absent to create the crawl.
--   options: json
--   settings: hash    See stored.py.
-- Results:
--   accepted: flag    Not if someone else got there first.

local base = require('lib.base')
local constants = require('constants')
local crawls = require('lib.crawls')
local keys = require('keys')
local transaction = require('lib.transaction')

local call = redis.call

local function create(crawl)
  local settings = crawl.settings
  crawls.fill_in_stats(crawl)
  crawls.expect_more_seeds(crawl)
  call('ZADD', settings.drainer == 'transient' and keys.TRANSIENT or keys.CRAWLS, base.now_text, crawl.name)
  if settings.account then call('ZADD', keys.owned(settings.account), base.now_text, crawl.name) end
end

local function change(crawl)
  if crawl.settings.follows_ranks then
    crawl.settings.breadth_first = 0
    call('HSET', crawl.keys.settings, 'breadth_first', '0')
  end
  call('HDEL', crawl.keys.stats, 'declined')
  call('ZREM', crawl.settings.reserved == 1 and keys.READY or keys.READY_RESERVED, crawl.name)
  -- A limit may have been raised. Domains that are still at theirs will be parked again.
  if call('EXISTS', crawl.keys.capped) == 1 then
    call('ZUNIONSTORE', crawl.keys.due, '2', crawl.keys.due, crawl.keys.capped, 'AGGREGATE', 'MIN')
    call('DEL', crawl.keys.capped)
  end
  crawls.reopen_if_completed(crawl)
end

return function(args)
  local crawl_keys = keys.of(args.crawl)
  if call('HGET', crawl_keys.settings, 'version') ~= args.replaces then return { accepted = false } end
  call('SET', keys.FORMAT, base.integer(constants.FORMAT_VERSION), 'NX')
  call('SET', keys.USED, '1')
  call('SET', crawl_keys.options, args.options)
  call('HSET', crawl_keys.settings, unpack(args.settings))
  transaction.on_crawl(args.crawl, args.replaces and change or create)
  return { accepted = true }
end
