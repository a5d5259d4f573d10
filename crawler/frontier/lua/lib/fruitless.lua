-- Setting aside the URLs of a shape that has no credit, sampling them, and bringing them back.
--
-- A URL that is set aside counts as skipped and not as discovered. It stays in `seen`, and waits in the
-- `fruitless` sorted set. The whole part of its score is the number of the row that had no credit, which may speak
-- for many shapes. The fraction stands for the URL's own shape, and says whether it is direct.

local base = require('lib.base')
local crawls = require('lib.crawls')
local names = require('lib.shape_names')
local order = require('lib.order')
local queue = require('lib.queue')
local shapes = require('lib.shapes')

local call = redis.call
local LEAST_GAP, GAP_SHARE = 4, 1 / 3 -- samples grow rarer as more is set aside
local MOST_DIRECT_GAP = 10 -- so every 11th is a sample, which is in step with few sites' patterns
local REVIVED_A_FRUIT, EXAMPLES, MOST_RANK = 20, 50, 511
local MISSES = {
  { 'noindex', 'noindex' }, { 'duplicate', 'duplicate' }, { 'view', 'rearranged' }, { 'empty', 'empty' },
  { 'not_html', 'not HTML' }, { 'trap', 'endless' },
}

local function count(domain, shape, by)
  local crawl = domain.crawl
  crawls.count(crawl, 'discovered', -by)
  crawls.count(crawl, 'skipped', by)
  crawls.count(crawl, 'skipped:fruitless', by)
  shape.set_aside = shape.set_aside + by
  shapes.save(domain, shape)
  local evidence = {}
  for _, miss in ipairs(MISSES) do
    if shape[miss[1]] > 0 then evidence[#evidence + 1] = base.integer(shape[miss[1]]) .. ' ' .. miss[2] end
  end
  local number = base.integer(shape.number)
  local account = base.integer(shape.set_aside) .. '\t' .. shape.name .. '\t' .. table.concat(evidence, ', ')
  call('HSET', crawl.keys.shapes, '#' .. number, account)
  if shape.number <= EXAMPLES then call('HSET', crawl.keys.examples, 'fruitless ' .. number, account) end
end

local function score_of(row, shape_name, is_direct)
  local hash = tonumber(string.sub(redis.sha1hex(shape_name), 1, 5), 16)
  return string.format('%.17g', row.number + (2 * hash + (is_direct and 1 or 0)) / 2 ^ 21)
end

local function set_aside(domain, shape, rank, entry, state)
  local crawl = domain.crawl
  if shape.number == 0 then
    crawls.count(crawl, 'fruitless_shapes', 1)
    shape.number = crawl.stats.fruitless_shapes
  end
  queue.remove(domain, rank, entry)
  queue.write_state(crawl, entry, state) -- for its depth
  call('ZADD', crawl.keys.fruitless, score_of(shape, names.of_url(entry), shapes.is_direct(state)), entry)
  shape.passed = shape.passed + 1
  count(domain, shape, 1)
end

-- Queue again the last URLs in a range of scores, which are nearest to the sample that proved fruitful.
-- Returns how many.
local function revive_between(domain, row, low, high)
  local crawl = domain.crawl
  local urls = call('ZREVRANGEBYSCORE', crawl.keys.fruitless, high, low, 'LIMIT', '0', REVIVED_A_FRUIT)
  for _, url in ipairs(urls) do
    call('ZREM', crawl.keys.fruitless, url)
    local rank = math.min(queue.read_state(crawl, url, 1).depth, MOST_RANK)
    queue.push(domain, rank, url, false, order.place_of(url))
  end
  if urls[1] then count(domain, row, -#urls) end
  return #urls
end

local function revive(domain, row)
  return revive_between(domain, row, base.integer(row.number), '(' .. base.integer(row.number + 1))
end

-- The same for the URLs of one shape only.
local function revive_shape(domain, row, shape_name, only_direct)
  return revive_between(domain, row, score_of(row, shape_name, only_direct), score_of(row, shape_name, true))
end

-- A seed is requested whatever its shape. Returns whether it had been set aside.
local function revive_as_seed(domain, url)
  local crawl = domain.crawl
  local score = (crawl.stats['skipped:fruitless'] or 0) > 0 and call('ZSCORE', crawl.keys.fruitless, url)
  if not score then return false end
  call('ZREM', crawl.keys.fruitless, url)
  call('HDEL', crawl.keys.entries, url)
  queue.push(domain, 0, url)
  local name = string.match(call('HGET', crawl.keys.shapes, '#' .. base.integer(math.floor(score))), '\t(.-)\t')
  count(domain, shapes.load(domain, name), -1)
  return true
end

-- The weakest row that speaks for an entry, if that could not afford more than `misses`.
local function row_at_risk(domain, entry, state, misses)
  local crawl = domain.crawl
  if not domain.has_misses or crawl.settings.learns_shapes ~= 1 then return nil end
  if state.depth == 0 or state.stepped_back then return nil end
  local shape, affords = shapes.weakest(domain, entry, state)
  if affords > misses then return nil end
  if crawl.settings.recrawl == 1 and call('HEXISTS', crawl.keys.previous, entry) == 1 then return nil end
  return shape
end

local function is_due_a_sample(shape, state)
  if shapes.is_direct(state) and shape.passed >= MOST_DIRECT_GAP then return true end
  return shape.passed >= math.max(LEAST_GAP, shape.set_aside * GAP_SHARE)
end

-- What to do with a domain's next entry: 'wait', 'set_aside' (which is then done), or nil to request it.
-- It waits while the entries `ahead` of it could still use up the credit.
local function screen(domain, rank, entry, state, ahead)
  local shape = row_at_risk(domain, entry, state, ahead)
  if not shape then return nil end
  if ahead > 0 then return 'wait' end
  if is_due_a_sample(shape, state) then return nil end
  set_aside(domain, shape, rank, entry, state)
  return 'set_aside'
end

-- The same for an entry that was requested ahead of its turn. Returns whether it has been set aside.
local function screen_leased(lease, sent)
  local state = queue.read_state(lease.crawl, lease.entry, lease.rank)
  local shape = row_at_risk(lease.domain, lease.entry, state, 0)
  if not shape or is_due_a_sample(shape, state) then return false end
  require('lib.leases').requeue(lease, sent, {})
  set_aside(lease.domain, shape, lease.rank, lease.entry, state)
  return true
end

return {
  screen = screen, screen_leased = screen_leased, revive = revive, revive_shape = revive_shape,
  revive_as_seed = revive_as_seed,
}
