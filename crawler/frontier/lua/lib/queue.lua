-- The entries that wait: a page's URL, or "KIND URL" for a site file.
--
-- All domains share one sorted set. A score is a rank (9 bits) plus a fraction made of the domain's
-- number (24 bits) and an arrival counter (20 bits), which fills a double exactly. So a domain's next
-- entry of a rank is the head of a score range, whatever waits elsewhere. Site files have a set of
-- their own, laid out in the same way.
--
-- A counter changes here only when its set does, so the two cannot drift apart.

local base = require('lib.base')
local constants = require('constants')
local crawls = require('lib.crawls')
local delayed_row = require('rows.delayed')
local domains = require('lib.domains')
local entry_row = require('rows.entry')
local order = require('lib.order')
local schedule = require('lib.schedule')

local call, format, now = redis.call, string.format, base.now
local DOMAINS, ARRIVALS = constants.MOST_DOMAINS, 2 ^ 20

-- The sorted set for a rank, and the lowest score of this domain's range in it.
local function range_of(domain, rank)
  local fraction = domain.number / DOMAINS
  if rank < 0 then return domain.crawl.keys.site_files, rank - constants.ORIGIN_RANK + fraction end
  return domain.crawl.keys.frontier, rank + fraction
end

local function count(crawl, rank, by)
  crawls.count(crawl, rank < 0 and 'chores' or 'queued', by)
end

-- The score for an entry that is to be last in its level. Where order.lua applies, a link's `place`
-- stands for the arrival counter.
local function new_score(low, level, is_ordered, place)
  if not (is_ordered and place) then
    level.arrivals = math.min(level.arrivals + 1, ARRIVALS - 1)
    place = is_ordered and level.rank > 0 and math.min(order.PLACES + level.arrivals, ARRIVALS - 1) or level.arrivals
  end
  return format('%.17g', low + place / ARRIVALS / DOMAINS)
end

-- Queue entries, given as scores and entries in turn. Returns how many were not waiting already.
-- One that was stays as it is: a probe may be asked for again while an earlier one is still about.
local function insert(domain, level, scored)
  local crawl, key = domain.crawl, range_of(domain, level.rank)
  local added = base.call_with_all('ZADD', key, scored, 'NX')
  level.waiting = level.waiting + added
  count(crawl, level.rank, added)
  if level.open > 0 and order.applies(crawl, level.rank) then
    for i = 1, #scored, 2 do
      local score = 2 * added == #scored and scored[i] or call('ZSCORE', key, scored[i + 1])
      order.join(domain, scored[i + 1], score)
    end
  end
  schedule.wake(crawl, domain.name, now)
  return added
end

-- Queue an entry, last in its rank unless `first`. Where order.lua applies, `first` is the place it has had.
local function push(domain, rank, entry, first, place)
  local level, is_ordered = domains.level_of(domain, rank), order.applies(domain.crawl, rank)
  local _, low = range_of(domain, rank)
  local score = first and is_ordered and order.score_of(domain.crawl, entry)
  score = score or (first and format('%.17g', low)) or new_score(low, level, is_ordered, place)
  insert(domain, level, { score, entry })
end

local function push_later(domain, rank, entry, at)
  local row = delayed_row.format({ rank = rank, domain_name = domain.name, entry = entry })
  if call('ZADD', domain.crawl.keys.delayed, base.integer(at), row) == 1 then
    local level = domains.level_of(domain, rank)
    level.open = level.open + 1
    count(domain.crawl, rank, 1)
  end
end

-- Queue some of the delayed entries that are due by the score `due_by`. Returns how many.
local function promote(crawl, due_by)
  local rows = call('ZRANGEBYSCORE', crawl.keys.delayed, '-inf', due_by, 'LIMIT', '0', '500')
  for _, row in ipairs(rows) do
    local delayed = delayed_row.parse(row)
    local domain = domains.load(crawl, delayed.domain_name)
    push(domain, delayed.rank, delayed.entry, true)
    call('ZREM', crawl.keys.delayed, row)
    local level = domains.level_of(domain, delayed.rank)
    level.open = level.open - 1
    count(crawl, delayed.rank, -1)
  end
  return #rows
end

local function peek(domain, rank)
  local key, low = range_of(domain, rank)
  if domain.peeked_rank ~= rank then domain.peeked_rank, domain.peeked_score = rank, format('%.17g', low) end
  local head = call('ZRANGEBYSCORE', key, domain.peeked_score, '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
  domain.head_score = head[2]
  return head[1] or error('the queue of ' .. domain.name .. ' is shorter than its count')
end

-- The first `most` entries of a rank.
local function front(domain, rank, most)
  local key, low = range_of(domain, rank)
  local high = format('(%.17g', low + 1 / DOMAINS)
  return call('ZRANGEBYSCORE', key, format('%.17g', low), high, 'LIMIT', '0', base.integer(most))
end

local function unqueue(domain, rank, entry)
  call('ZREM', (range_of(domain, rank)), entry)
  local level = domains.level_of(domain, rank)
  level.waiting = level.waiting - 1
  count(domain.crawl, rank, -1)
end

-- Take out the entry that `peek` has just given, for a lease.
local function take(domain, rank, entry)
  unqueue(domain, rank, entry)
  if order.applies(domain.crawl, rank) then order.join(domain, entry, domain.head_score) end
end

local function remove(domain, rank, entry)
  unqueue(domain, rank, entry)
  order.leave(domain, entry)
end

-- Put an entry of a rank first in it, whether it is queued, delayed or leased.
local function move_to_front(domain, rank, entry)
  local score = format('%.17g', select(2, range_of(domain, rank)))
  call('ZADD', domain.crawl.keys.frontier, 'XX', score, entry)
  if order.applies(domain.crawl, rank) then order.join(domain, entry, score) end
end

-- How many entries of a rank are waiting, by the set and not by the counter.
local function length(domain, rank)
  local key, low = range_of(domain, rank)
  return call('ZCOUNT', key, format('%.17g', low), format('(%.17g', low + 1 / DOMAINS))
end

local function new_state(depth)
  local state = entry_row.blank()
  state.depth = depth
  return state
end

-- What is known of an entry beyond its place in the queue, or nil. Most entries have no row and need none.
local function stored_state(crawl, entry)
  if crawl.has_states == nil then crawl.has_states = call('EXISTS', crawl.keys.entries) == 1 end
  local row = crawl.has_states and call('HGET', crawl.keys.entries, entry)
  return row and entry_row.parse(row) or nil
end

local function read_state(crawl, entry, rank)
  return stored_state(crawl, entry) or new_state(rank > 0 and rank or 0)
end

local function write_state(crawl, entry, state)
  call('HSET', crawl.keys.entries, entry, entry_row.format(state))
  crawl.has_states = true
end

-- Give a new entry a row if its rank does not tell its depth.
local function note_depth(crawl, entry, rank, depth)
  if depth ~= (rank > 0 and rank or 0) then write_state(crawl, entry, new_state(depth)) end
end

-- Queue an entry that has no state yet, last in its rank.
local function add(domain, rank, depth, entry)
  note_depth(domain.crawl, entry, rank, depth)
  push(domain, rank, entry, false, rank > 0 and order.place_of(entry))
end

-- The same for the URLs of several Links. Returns how many were not waiting already.
local function add_links(domain, rank, links)
  local level, is_ordered = domains.level_of(domain, rank), order.applies(domain.crawl, rank)
  local scored, _, low = {}, range_of(domain, rank)
  for i = 1, #links do
    local link = links[i]
    note_depth(domain.crawl, link.url, rank, link.depth)
    local place = is_ordered and rank > 0 and order.place_of(link.url, link.suspicion == 1) -- seeds go as they were given
    scored[2 * i - 1], scored[2 * i] = new_score(low, level, is_ordered, place), link.url
  end
  return insert(domain, level, scored)
end

return {
  add = add, add_links = add_links, push = push, push_later = push_later, promote = promote, peek = peek,
  take = take, remove = remove, move_to_front = move_to_front, front = front, length = length,
  stored_state = stored_state, read_state = read_state, write_state = write_state,
}
