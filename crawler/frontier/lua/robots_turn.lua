-- Of the crawls that would share an origin's robots.txt, let one fetch it while the others wait.
--
-- Arguments:
--   crawl: text
--   origin: text
--   failed: flag   This crawl's fetch failed. For a while each then tries for itself, not one after another.
-- Results:
--   turn: text     'fetch', 'wait', or 'known' if another has fetched it.

local keys = require('keys')
local origins = require('lib.origins')
local transaction = require('lib.transaction')

local call = redis.call
local TURN_MS = '30000'
local ANYONE = '*'

local function is_asking(name, origin)
  return call('HGET', keys.of(name).origins, origin) == origins.ASKING
end

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    local key = keys.robots_turn(crawl.settings.identity, args.origin)
    if args.failed then
      call('SET', key, ANYONE, 'PX', TURN_MS)
      return { turn = 'fetch' }
    end
    if origins.load(crawl, args.origin).has_robots then return { turn = 'known' } end
    local holder = call('GET', key)
    if holder == ANYONE then return { turn = 'fetch' } end
    if holder and holder ~= crawl.name and is_asking(holder, args.origin) then return { turn = 'wait' } end
    call('SET', key, crawl.name, 'PX', TURN_MS)
    return { turn = 'fetch' }
  end)
end
