-- Offer again some of the links that found their domain's queue full.
--
-- Arguments:
--   crawl: text
--   count: integer   How many to take from the front of its `overflow` list.

local base = require('lib.base')
local crawls = require('lib.crawls')
local links = require('lib.links')
local overflow_row = require('rows.overflow')
local transaction = require('lib.transaction')

local HASH_BYTES = 16

return function(args)
  transaction.on_crawl(args.crawl, function(crawl)
    local rows = redis.call('LRANGE', crawl.keys.overflow, '0', base.integer(args.count - 1))
    local taken, url_hashes = {}, {}
    for i, row in ipairs(rows) do
      taken[i], url_hashes[i] = overflow_row.parse(row, HASH_BYTES + 1), string.sub(row, 1, HASH_BYTES)
      taken[i].url_hash = url_hashes[i]
    end
    links.unskip(crawl, url_hashes)
    if links.offer(crawl, taken, {})[1] then crawls.reopen_if_completed(crawl) end
    redis.call('LTRIM', crawl.keys.overflow, base.integer(#rows), '-1')
  end)
end
