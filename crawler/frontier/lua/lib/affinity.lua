-- Keeping a domain with the worker that last served it, which has its connection, its parsed robots.txt and
-- its links in memory. This only orders the domains that are due: a worker with room still takes any of them.

local base = require('lib.base')

local call, match = redis.call, string.match
local MOST_PASSED_OVER_MS = 1000

-- What a domain's row knows a worker by. It is short, since two workers with one tag lose only some speed.
local function tag_of(worker_id)
  return string.sub(redis.sha1hex(worker_id), 1, 4)
end

-- How many of the crawl's due domains may go before this one. Later ones may not, or it could wait for ever.
local function count_in_reach(crawl, name)
  local latest = call('ZSCORE', crawl.keys.due, name) + MOST_PASSED_OVER_MS
  return call('ZCOUNT', crawl.keys.due, '-inf', base.integer(latest))
end

-- The same due domains, with those that another worker last served at the end.
local function own_first(crawl, due, tag)
  if #due < 2 then return due end
  local rows, own, others, in_reach = call('HMGET', crawl.keys.domains, unpack(due)), {}, {}, #due
  for place, name in ipairs(due) do
    local last = rows[place] and match(rows[place], '@worker=(%x+)')
    if (last and last ~= tag) or place > in_reach then
      if not others[1] then in_reach = count_in_reach(crawl, name) end
      others[#others + 1] = name
    else
      own[#own + 1] = name
    end
  end
  for _, name in ipairs(others) do own[#own + 1] = name end
  return own
end

return { tag_of = tag_of, own_first = own_first }
