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
    for _, row in ipairs(rows) do
      local link = overflow_row.parse(row, HASH_BYTES + 1)
      link.url_hash = string.sub(row, 1, HASH_BYTES)
      links.unskip(crawl, link.url_hash)
      if links.offer(crawl, link) then crawls.reopen_if_completed(crawl) end
    end
    redis.call('LTRIM', crawl.keys.overflow, base.integer(#rows), '-1')
  end)
end
