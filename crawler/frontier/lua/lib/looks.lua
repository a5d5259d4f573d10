-- Telling a page that only rearranges others, or an empty date, by what its domain has shown before.
--
-- Look:
--   gist: bytes          Of a dated page, less its date. Otherwise empty.
--   view: ViewSigns?
-- ViewSigns:
--   text: bytes          All its text and media.
--   heading: bytes       Its first <h1>, or else its title.
--   title: bytes         Empty if it has none, or if that only restates the query.
--   items: bytes         Its links to other paths, in order. This and the next are hashed with its path.
--   arrangement: bytes   All its lines, in order. Empty if they are few.
--   base_hash: bytes     Of its URL without the query.
--   is_named: flag       A parameter's name speaks of sorting or filtering.
--   parameters: integer
--   lines: TextLine[]
-- TextLine:
--   sketch: bytes
--   length: integer

local crawls = require('lib.crawls')

local call = redis.call
local MOST_SKETCHES = 1000000
local NEW_SHARE, NEW_CHARACTERS = 0.15, 200 -- a view may say this much of its own: "30 rows, sorted by name"
local MANY_PARAMETERS = 3 -- a URL with so many is taken for a view even of a listing that has been seen before

-- Remember a sketch, and return whether it is new. A full memory starts afresh, which loses no page.
local function is_new(crawl, sketch)
  if call('SADD', crawl.keys.sketches, sketch) == 0 then return false end
  crawls.count(crawl, 'sketches', 1)
  if crawl.stats.sketches > MOST_SKETCHES then
    call('UNLINK', crawl.keys.sketches)
    crawls.set(crawl, 'sketches', 0)
  end
  return true
end

local function is_new_gist(lease, gist)
  return is_new(lease.crawl, lease.domain_name .. gist)
end

-- How many characters are in new lines, and whether that is more than a view would add.
local function new_text(crawl, lines)
  local new, all = 0, 0
  for _, line in ipairs(lines) do
    all = all + line.length
    if is_new(crawl, line.sketch) then new = new + line.length end
  end
  return new, new > math.min(all * NEW_SHARE, NEW_CHARACTERS)
end

local function judge_view(crawl, signs)
  local is_first_of_path = is_new(crawl, signs.base_hash)
  local new_heading, new_items = is_new(crawl, signs.heading), is_new(crawl, signs.items)
  local new_arrangement = signs.arrangement ~= '' and is_new(crawl, signs.arrangement)
  local new_title = signs.title ~= '' and is_new(crawl, signs.title)
  local is_narrow = signs.parameters >= MANY_PARAMETERS
  local new_characters, says_more = new_text(crawl, signs.lines)
  if not is_new(crawl, signs.text) then return 'view' end -- only its links differ from another page's
  if is_first_of_path and says_more then return signs.is_named and 'view' or 'unknown' end
  if says_more then return 'fruit' end
  -- The first view of a path has the title of the page without a query, which was not remembered.
  if new_title and not is_first_of_path and not (signs.is_named and is_narrow) then return 'fruit' end
  if signs.is_named then return 'view' end
  if new_heading or call('SISMEMBER', crawl.keys.seen, signs.base_hash) == 0 then return 'fruit' end
  -- Pages from one template, which differ in a number, have the same links in the same order.
  local is_rearranged = new_items or (new_arrangement and new_characters == 0)
  local may_be_an_item = signs.parameters == 1 and new_characters > 0 and not is_first_of_path
  if may_be_an_item then return is_rearranged and 'unknown' or 'fruit' end
  return (is_rearranged or is_narrow) and 'view' or 'unknown'
end

-- 'fruit', 'date' (a fruitful one), 'view', 'empty', or 'unknown' if the signs do not tell.
local function judge(lease, look)
  if look.view then return judge_view(lease.crawl, look.view) end
  return is_new_gist(lease, look.gist) and 'date' or 'empty'
end

return { judge = judge, is_new_gist = is_new_gist }
