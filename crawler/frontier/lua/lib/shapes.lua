-- What a crawl has learned about each shape of URL. docs/choosing.md has the rules.
--
-- A shape has credit. A miss costs some, and a fruitful page earns enough for many misses. Queries combine
-- without end, so a shape that has not been fruitful also answers to wider rows: one for each of its
-- parameters, and one for all the queries that were found on misses.
--
-- An entry is *direct* if a page worth having linked to it, rather than a miss. There are only so many of
-- those, so they are given up less readily, and never in a *mixed* shape, whose pages lie among its misses.

local names = require('lib.shape_names')
local shape_row = require('rows.shape')

local call, find = redis.call, string.find

local FIRST_CREDIT, MOST_CREDIT, FRUIT, DATE_FRUIT = 60, 600, 200, 72
local QUERY_COST, PLAIN_COST = 12, 2 -- sites make up queries far more readily than paths
local MOST_SHAPES_A_DOMAIN = 5000
local MISSES_THANKED = 3 -- on the way to a page: a category, a shelf, the shelf's second page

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

local function set(domain, shape, field, value)
  if shape[field] == value then return end
  shape[field] = value
  save(domain, shape)
end

local function cost_of(url)
  return find(url, '?', 1, true) and QUERY_COST or PLAIN_COST
end

local function is_direct(state)
  return not state or state.via == ''
end

-- `kind` is the row's counter for such misses.
local function debit(domain, name, kind, cost)
  local shape = load(domain, name)
  shape.credit, shape.passed, shape[kind] = math.max(shape.credit - cost, 0), 0, shape[kind] + 1
  domain.has_misses, domain.changed = true, true
  save(domain, shape)
end

local function add_credit(domain, row, amount)
  if row.credit < MOST_CREDIT then
    row.credit, row.fruitful = math.min(row.credit + amount, MOST_CREDIT), true
    save(domain, row)
  end
end

-- Credit a row, and queue again some of what it has set aside.
local function credit(domain, name, amount)
  local row = load(domain, name)
  add_credit(domain, row, amount)
  if row.set_aside > 0 then require('lib.fruitless').revive(domain, row) end
end

-- Queue again some of a shape's own URLs, whichever row has set them aside. Returns whether there were any.
local function revive_own(domain, name, only_direct)
  if not domain.has_misses then return false end
  local rows, revived = names.wider_than(name, not only_direct) or {}, 0
  rows[#rows + 1] = name
  for i = 1, #rows do
    local row = load(domain, rows[i])
    if row.set_aside > 0 then
      revived = revived + require('lib.fruitless').revive_shape(domain, row, name, only_direct)
    end
  end
  return revived > 0
end

-- The entry's state, if any entry of its domain can have come by way of a miss.
local function lineage(lease)
  return lease.domain.has_misses and require('lib.queue').read_state(lease.crawl, lease.entry, lease.rank)
end

local function is_learning(lease)
  return lease.rank >= 0 and lease.crawl.settings.learns_shapes == 1
end

-- Credit the shape of the miss whose link led to a page, and those of the misses that led to that one.
local function thank(domain, name)
  for _ = 1, MISSES_THANKED do
    if name == '' then return end
    local shape = load(domain, name)
    add_credit(domain, shape, FRUIT)
    revive_own(domain, name)
    name = shape.via
  end
end

local function note_page(domain, shape)
  set(domain, shape, 'gave_page', true)
  if shape.noindex + shape.not_html > 0 then set(domain, shape, 'is_mixed', true) end
end

-- The lease gave a page that may or may not be worth having. That earns no credit.
local function note_doubt(lease)
  if not is_learning(lease) then return end
  local domain, name = lease.domain, names.of_url(lease.entry)
  local shape = load(domain, name)
  note_page(domain, shape)
  if shape.is_mixed then revive_own(domain, name, true) end
end

-- The lease gave a page worth having.
local function note_fruit(lease, is_date)
  if not is_learning(lease) then return end
  local domain, state, name = lease.domain, lineage(lease), names.of_url(lease.entry)
  local shape, wider = load(domain, name), names.wider_than(name, not is_direct(state))
  add_credit(domain, shape, is_date and DATE_FRUIT or FRUIT)
  note_page(domain, shape)
  local was_given_up = revive_own(domain, name)
  if was_given_up then set(domain, shape, 'is_mixed', true) end
  for i = 1, wider and #wider or 0 do credit(domain, wider[i], FIRST_CREDIT) end
  if not state then return end
  if wider then add_credit(domain, load(domain, names.family_of(name)), FRUIT) end
  thank(domain, state.via)
  if state.via_copy_of ~= '' then credit(domain, names.of_echoes(state.via_copy_of), FRUIT) end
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

-- Until its first miss, a domain notes no page with a plain URL. The latest is the likeliest to have its shape.
local function recall_last_page(lease)
  local counts = require('lib.coverage').find(lease.crawl, require('lib.origins').name_of(lease.entry))
  if counts and counts.last_page ~= '' then
    set(lease.domain, load(lease.domain, names.of_url(counts.last_page)), 'gave_page', true)
  end
end

-- Whether an entry is requested whatever its shape's credit. A listing that has led to pages counts as a page
-- worth having, unless it is mixed too: then nothing would limit either.
local function is_exempt(domain, shape, state)
  if not shape.is_mixed then return false end
  if is_direct(state) then return true end
  local listing = load(domain, state.via)
  return listing.fruitful and not listing.is_mixed
end

-- Charge a miss to the shape, and to the wider rows that speak for it.
local function charge(domain, name, state, kind, original_url)
  local shape, wider = load(domain, name), names.wider_than(name, not is_direct(state))
  local cost = kind == 'empty' and PLAIN_COST or cost_of(name)
  local is_left_out = kind == 'noindex' or kind == 'not_html'
  if wider and is_left_out then
    local is_first = shape.noindex + shape.not_html == 0
    debit(domain, names.family_of(name), kind, is_first and QUERY_COST or PLAIN_COST)
  end
  local repeats_own_shape = original_url and names.of_url(original_url) == name
  if shape.gave_page and (is_left_out or repeats_own_shape) then shape.is_mixed = true end
  if not is_direct(state) and state.via ~= name then shape.via = state.via end
  debit(domain, name, kind, cost)
  for i = 1, wider and #wider or 0 do debit(domain, wider[i], kind, cost) end
  if is_exempt(domain, shape, state) then revive_own(domain, name, is_direct(state)) end
end

-- The lease gave nothing worth having. For a duplicate, `original_url` is the page that it repeats.
local function note_miss(lease, kind, original_url)
  if not is_learning(lease) then return end
  local domain, state, name = lease.domain, lineage(lease), names.of_url(lease.entry)
  if not domain.has_misses then recall_last_page(lease) end
  domain.has_misses, domain.changed = true, true
  if state and state.via_copy_of == original_url then
    debit(domain, names.of_echoes(original_url), kind, PLAIN_COST)
  end
  -- Two versions of a manual share most of their pages, and that says nothing of the rest.
  if kind ~= 'duplicate' or find(name, '?', 1, true) then charge(domain, name, state, kind, original_url) end
  mark_found(lease, name, original_url)
end

-- Whether an entry with a query is to be tried although the rows that speak for it are spent. A new shape is
-- owed one try. A lone parameter, as in `?id=7` or `?page=7`, is a path in all but form, so it is allowed about
-- as many noindex pages as a path.
local function is_owed_a_try(domain, shape, name, state)
  local is_like_a_path = shape.noindex > 0 and not find(name, '%?.*[&=]')
  local is_owed = is_direct(state) and (shape.is_new or is_like_a_path) or (is_like_a_path and state.via == name)
  return is_owed and load(domain, names.family_of(name)).credit > 0
end

-- The row with least credit among those that speak for an entry, and how many misses it can still afford.
-- Of several that are spent it is the widest, so that they share their samples, but not one that pages
-- keep crediting, which would bring the entry back each time.
local function weakest(domain, url, state)
  local name = names.of_url(url)
  local shape = load(domain, name)
  if is_exempt(domain, shape, state) then return shape, math.huge end
  local found, affords = shape, shape.credit / cost_of(url)
  local function consider(other, cost)
    local its = other.credit / cost
    if its < affords or (its == affords and not other.fruitful) then found, affords = other, its end
  end
  if state.via_copy_of ~= '' then consider(load(domain, names.of_echoes(state.via_copy_of)), PLAIN_COST) end
  local wider = names.wider_than(name, not is_direct(state))
  if not wider then return found, affords end
  for i = 1, shape.fruitful and 0 or #wider do consider(load(domain, wider[i]), QUERY_COST) end
  if affords < 1 and is_owed_a_try(domain, shape, name, state) then return found, 1 end
  return found, affords
end

-- Whether a URL is worth requesting long before its turn. Nothing is learned meanwhile, so a query must have
-- a shape that has given a page, and a calendar with empty dates must wait.
local function is_promising(domain, url, state)
  if domain.crawl.settings.learns_shapes ~= 1 then return true end
  local has_query = find(url, '?', 1, true)
  if not (has_query or domain.has_misses) then return true end
  local shape = load(domain, names.of_url(url))
  if shape.empty > 0 or (has_query and not shape.gave_page) then return false end
  return select(2, weakest(domain, url, state)) > 0
end

return {
  load = load, save = save, debit = debit, credit = credit, note_fruit = note_fruit, note_miss = note_miss,
  note_doubt = note_doubt, weakest = weakest, is_promising = is_promising, is_direct = is_direct,
  FRUIT = FRUIT, QUERY_COST = QUERY_COST,
}
