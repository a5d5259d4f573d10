-- A crawl's settings and options as of one instant. A full Redis would refuse a MULTI.
--
-- Arguments:
--   crawl: text
-- Results:
--   settings: hash
--   options: bytes
-- Flags: no-writes

local faults = require('lib.faults')
local keys = require('keys')

return function(args)
  local crawl_keys = keys.of(args.crawl)
  local options = redis.call('GET', crawl_keys.options) or faults.raise('NOCRAWL', args.crawl)
  return { settings = redis.call('HGETALL', crawl_keys.settings), options = options }
end
