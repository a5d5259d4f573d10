-- Change a crawl's status. An action that does not apply to it changes nothing.
--
-- Arguments:
--   crawl: text
--   action: text         A key of `actions`, below.
-- Results:
--   status: text         What it is afterwards.
--   needs_repair: flag   It cannot resume until repair.lua has been run.
-- Flags: allow-oom

local base = require('lib.base')
local crawls = require('lib.crawls')
local transaction = require('lib.transaction')

local actions = {}

function actions.seeded(crawl)
  crawls.set(crawl, 'seeded', 1)
  crawls.set(crawl, 'seeding_until', 0)
end

function actions.pause(crawl)
  if crawls.is_live(crawl) then crawls.set(crawl, 'status', 'paused') end
end

function actions.resume(crawl, status)
  if not crawls.is_live(crawl) and status ~= 'completed' and crawl.stats.needs_repair ~= 1 then crawls.reopen(crawl) end
end

function actions.credited(crawl, status)
  if status == 'out_of_credits' then crawls.reopen(crawl) end
end

function actions.cancel(crawl, status)
  if status ~= 'completed' and status ~= 'cancelled' then crawls.stop(crawl, 'cancelled') end
end

return function(args)
  local stats = transaction.on_crawl(args.crawl, function(crawl)
    actions[args.action](crawl, crawl.stats.status)
    return crawl.stats
  end)
  base.wake_workers()
  return { status = stats.status, needs_repair = stats.needs_repair == 1 }
end
