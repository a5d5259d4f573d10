-- Free what a crawl would need only to go on, if it has fetched all that it can and all is written.
-- Admin.configure refuses a trimmed crawl, which would not know the URLs that it has had.
--
-- Arguments:
--   crawl: text
-- Results:
--   trimmed: flag
-- Flags: allow-oom

local keys = require('keys')

local call = redis.call
local NOTHING_LEFT = { finished = true, max_depth = true }
local KEPT = {
  settings = true, options = true, stats = true, examples = true, results = true, checkpoint = true, sink = true,
  skipped = true, sent_urls = true, webhook = true, fates = true,
}

return function(args)
  local crawl_keys = keys.of(args.crawl)
  local is_done = NOTHING_LEFT[call('HGET', crawl_keys.stats, 'stop_reason')]
  if not is_done or call('EXISTS', crawl_keys.failed) == 1 or call('SISMEMBER', keys.UNDRAINED, args.crawl) == 1 then
    return { trimmed = false }
  end
  call('HSET', crawl_keys.settings, 'trimmed', '1', 'version', 'trimmed') -- so a change under way reads it again
  for key in pairs(keys.CRAWL_KEYS) do
    if not KEPT[key] then call('UNLINK', crawl_keys[key]) end
  end
  return { trimmed = true }
end
