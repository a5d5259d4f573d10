-- Change a crawl's status. An action that does not apply to it changes nothing.
--
-- Arguments:
--   crawl: text
--   action: text         A key of `actions`, below.
-- Results:
--   status: text         What it is afterwards.
--   needs_repair: flag   It cannot resume until repair.lua has been run.
--   was_incomplete: flag   It last ended as incomplete.
-- Flags: allow-oom

local base = require('lib.base')
local crawls = require('lib.crawls')
local keys = require('keys')
local transaction = require('lib.transaction')

local actions = {}

function actions.seeded(crawl)
  crawls.set(crawl, 'seeded', 1)
  crawls.set(crawl, 'seeding_until', 0)
  crawls.set(crawl, 'ended_at_local_fault', -1) -- a new run has new patience
end

function actions.pause(crawl)
  if crawls.is_live(crawl) then crawls.set(crawl, 'status', 'paused') end
end

function actions.resume(crawl, status)
  local is_done = status == 'completed' and crawl.stats.stop_reason ~= 'incomplete'
  if not crawls.is_live(crawl) and not is_done and crawl.stats.needs_repair ~= 1 then crawls.reopen(crawl) end
end

function actions.credited(crawl, status)
  if status == 'out_of_credits' then crawls.reopen(crawl) end
end

function actions.cancel(crawl, status)
  if status ~= 'completed' and status ~= 'cancelled' then crawls.stop(crawl, 'cancelled') end
end

-- The webhook of a crawl that has stopped is not polled: see api/webhooks/schedule.py.
local function wake_webhook(crawl)
  if redis.call('EXISTS', crawl.keys.webhook) == 0 then return end
  redis.pcall('ZADD', keys.WEBHOOKS, 'LT', base.integer(base.wall_time), crawl.name)
end

return function(args)
  local stats = transaction.on_crawl(args.crawl, function(crawl)
    actions[args.action](crawl, crawl.stats.status)
    wake_webhook(crawl)
    return crawl.stats
  end)
  base.wake_workers()
  local was_incomplete = (stats.incomplete_reason or '') ~= ''
  return { status = stats.status, needs_repair = stats.needs_repair == 1, was_incomplete = was_incomplete }
end
