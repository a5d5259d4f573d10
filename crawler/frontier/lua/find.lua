-- A crawl's settings and options as of one instant. A full Redis would refuse a MULTI.
--
-- Arguments: the crawl.
-- Returns: nil if there is no such crawl, or { its settings as a flat list, its options as JSON }.
-- flags: no-writes

local prefix = PREFIX .. ARGV[1] .. ':'
local options = redis.call('GET', prefix .. 'options')
return options and { redis.call('HGETALL', prefix .. 'settings'), options }
