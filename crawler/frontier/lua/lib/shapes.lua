-- What a crawl has learned about each shape of URL. docs/crawling.md has the rules.
--
-- A shape has credit. A miss costs some, and a fruitful page earns enough for many misses. Queries combine
-- without end, so a shape that has not been fruitful also answers to wider rows: one for each of its
-- parameters, and one for all the queries that were found on misses.

local shape_row = require('rows.shape')

local call, find, gsub, match, sub = redis.call, string.find, string.gsub, string.match, string.sub

local FIRST_CREDIT, MOST_CREDIT, FRUIT, DATE_FRUIT = 60, 600, 200, 72
local QUERY_COST, PLAIN_COST = 12, 2 -- sites make up queries far more readily than paths
local MOST_SHAPES_A_DOMAIN, MOST_PARAMETERS, NAME_LENGTH = 5000, 8, 300
local COMMANDS = { ['do'] = true, action = true, view = true, mode = true, op = true, cmd = true, a = true }

-- The first two folders, and the kind of file. With a query, a name within those two segments counts too.
local function path_pattern(address, has_query)
  local origin, folders, rest = match(address, '^(%a+://[^/]*)(/[^/]*/[^/]*/)(.*)')
  if not origin then origin, folders, rest = match(address, '^(%a+://[^/]*)(.*/)(.*)') end
  if not has_query or find(folders, '^/.*/.*/') then
    rest = (find(rest, '/', 1, true) and '**' or '*') .. (match(rest, '%.%a%w?%w?%w?%w?$') or '')
    return origin .. gsub(folders, '%d+', '*') .. rest
  end
  return origin .. gsub(folders .. rest, '%d+', '*')
end

-- The name of a URL's shape, and a list of the names of its parameters' rows.
local function names_of(url)
  local mark = find(url, '?', 1, true)
  if not mark then return sub(path_pattern(url, false), 1, NAME_LENGTH) end
  local origin, parts, parameters, is_listed = match(url, '^%a+://[^/]*'), {}, {}, {}
  for name, value in string.gmatch(sub(url, mark + 1), '([^&;=]+)(=?[^&;]*)') do
    name = value == '' and '*' or gsub(sub(name, 1, 40), '%d+', '*')
    if not is_listed[name] and #parts < MOST_PARAMETERS then
      is_listed[name] = true
      parts[#parts + 1] = COMMANDS[name] and find(value, '^=[%a_-]+$') and name .. sub(value, 1, 20) or name
      parameters[#parameters + 1] = origin .. '/**?' .. name .. '&...'
    end
  end
  table.sort(parts)
  return sub(path_pattern(sub(url, 1, mark - 1), true) .. '?' .. table.concat(parts, '&'), 1, NAME_LENGTH), parameters
end

-- A domain that has too many shapes gets one row for all the rest.
local function load(domain, name)
  local crawl = domain.crawl
  crawl.shapes = crawl.shapes or {}
  local shape = crawl.shapes[name]
  if shape then return shape end
  local row, others = call('HGET', crawl.keys.shapes, name), 'other URLs of ' .. domain.name
  if not row and domain.shapes >= MOST_SHAPES_A_DOMAIN and name ~= others then return load(domain, others) end
  shape = row and shape_row.parse(row) or shape_row.blank()
  if not row then shape.credit, shape.is_new = FIRST_CREDIT, true end
  shape.name, crawl.shapes[name] = name, shape
  return shape
end

local function save(domain, shape)
  if shape.is_new then domain.shapes, domain.changed, shape.is_new = domain.shapes + 1, true, false end
  call('HSET', domain.crawl.keys.shapes, shape.name, shape_row.format(shape))
end

local function cost_of(url)
  return find(url, '?', 1, true) and QUERY_COST or PLAIN_COST
end

-- `kind` is the row's counter for such misses.
local function debit(domain, name, kind, cost)
  local shape = load(domain, name)
  shape.credit, shape.passed, shape[kind] = math.max(shape.credit - cost, 0), 0, shape[kind] + 1
  domain.has_misses, domain.changed = true, true
  save(domain, shape)
end

local function credit(domain, name, amount)
  local shape = load(domain, name)
  if shape.credit < MOST_CREDIT then
    shape.credit, shape.fruitful = math.min(shape.credit + amount, MOST_CREDIT), true
    save(domain, shape)
  end
  if shape.set_aside > 0 then require('lib.fruitless').revive(domain, shape) end
end

local function echo_name(original_url)
  return 'links on copies of ' .. sub(original_url, 1, NAME_LENGTH)
end

-- The name of an entry's shape and, if it has a query, a list of its wider rows' names.
local function rows_of(url, state)
  local name, wider = names_of(url)
  if wider and state and state.via ~= '' then
    wider[#wider + 1] = 'queries linked from fruitless pages of ' .. match(url, '^%a+://[^/]*')
  end
  return name, wider
end

-- The entry's state, if any entry of its domain can have come by way of a miss.
local function lineage(lease)
  return lease.domain.has_misses and require('lib.queue').read_state(lease.crawl, lease.entry, lease.rank)
end

local function is_learning(lease)
  return lease.rank >= 0 and lease.crawl.settings.learns_shapes == 1
end

-- The lease gave a page worth having. That also speaks for the miss whose link led to it.
local function note_fruit(lease, is_date)
  if not is_learning(lease) then return end
  local domain, state = lease.domain, lineage(lease)
  local name, wider = rows_of(lease.entry, state)
  credit(domain, name, is_date and DATE_FRUIT or FRUIT)
  for i = 1, wider and #wider or 0 do credit(domain, wider[i], FIRST_CREDIT) end
  if state and state.via ~= '' then credit(domain, state.via, FRUIT) end
  if state and state.via_copy_of ~= '' then credit(domain, echo_name(state.via_copy_of), FRUIT) end
end

-- Have the entries that the lease's links added remember where they came from.
local function mark_found(lease, name, original_url)
  local queue, crawl = require('lib.queue'), lease.crawl
  for _, url in ipairs(lease.found or {}) do
    local score = call('ZSCORE', crawl.keys.frontier, url)
    if score then
      local state = queue.read_state(crawl, url, math.floor(score))
      state.via, state.via_copy_of = find(name, ' ', 1, true) and '' or name, original_url or ''
      queue.write_state(crawl, url, state)
    end
  end
end

-- The lease gave nothing worth having. For a duplicate, `original_url` is the page that it repeats.
local function note_miss(lease, kind, original_url)
  if not is_learning(lease) then return end
  local domain, state = lease.domain, lineage(lease)
  local name, wider = rows_of(lease.entry, state)
  local cost = kind == 'empty' and PLAIN_COST or cost_of(lease.entry)
  if state and state.via_copy_of == original_url then debit(domain, echo_name(original_url), kind, PLAIN_COST) end
  -- Two versions of a manual share most of their pages, and that says nothing of the rest.
  if wider or kind ~= 'duplicate' then debit(domain, name, kind, cost) end
  for i = 1, wider and #wider or 0 do debit(domain, wider[i], kind, cost) end
  domain.has_misses, domain.changed = true, true
  mark_found(lease, name, original_url)
end

-- The row with least credit among those that speak for an entry, and how many misses it can still afford.
-- Of several that are spent it is the widest, so that they share their samples.
local function weakest(domain, url, state)
  local name, wider = rows_of(url, state)
  local shape = load(domain, name)
  local found, affords = shape, shape.credit / cost_of(url)
  local function consider(other, cost)
    if other.credit / cost <= affords then found, affords = other, other.credit / cost end
  end
  if state.via_copy_of ~= '' then consider(load(domain, echo_name(state.via_copy_of)), PLAIN_COST) end
  if shape.fruitful or not wider then return found, affords end
  for i = 1, #wider do consider(load(domain, wider[i]), QUERY_COST) end
  local is_owed_a_try = shape.is_new and state.via == '' -- a page worth having links to it
  return found, is_owed_a_try and math.max(affords, 1) or affords
end

return {
  load = load, save = save, debit = debit, credit = credit, note_fruit = note_fruit, note_miss = note_miss,
  weakest = weakest, FRUIT = FRUIT, QUERY_COST = QUERY_COST,
}
