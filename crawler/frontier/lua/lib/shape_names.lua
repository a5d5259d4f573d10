-- The names of the rows in which shapes.lua keeps what it has learned about a URL.

local find, gmatch, gsub, match, sub = string.find, string.gmatch, string.gsub, string.match, string.sub

local MOST_PARAMETERS, NAME_LENGTH = 8, 300
local COMMANDS = { ['do'] = true, action = true, view = true, mode = true, op = true, cmd = true, a = true }
local PAGE_WORDS = { '^p$', '^pg', 'pag', 'seite', 'start', 'offset', 'skip', 'from', 'first', '^st$' }

local function origin_of(url)
  return match(url, '^%a+://[^/]*')
end

-- The first two folders, and the kind of file. With a query, a name within those two segments counts too.
local function path_pattern(address, has_query)
  local origin, folders, rest = match(address, '^(%a+://[^/]*)(/[^/]*/[^/]*/)(.*)')
  if not origin then origin, folders, rest = match(address, '^(%a+://[^/]*)(.*/)(.*)') end
  if not has_query or find(folders, '^/.*/.*/') then
    rest = (find(rest, '/', 1, true) and '**' or '*') .. (match(rest, '%.%a%w?%w?%w?%w?$') or '')
    return sub(origin .. gsub(folders, '%d+', '*') .. rest, 1, NAME_LENGTH)
  end
  return sub(origin .. gsub(folders .. rest, '%d+', '*'), 1, NAME_LENGTH)
end

local function is_first_page(name, value)
  if value ~= '=0' and value ~= '=1' then return false end
  for _, word in ipairs(PAGE_WORDS) do
    if find(string.lower(name), word) then return true end
  end
  return false
end

-- A value counts if it is a command or a first page: `page=1` repeats a page, and that says nothing of `page=2`.
local function query_pattern(query)
  local parts, is_listed = {}, {}
  for name, value in gmatch(query, '([^&;=]+)(=?[^&;]*)') do
    name = value == '' and '*' or gsub(sub(name, 1, 40), '%d+', '*')
    if not is_listed[name] and #parts < MOST_PARAMETERS then
      is_listed[name] = true
      local value_counts = is_first_page(name, value) or (COMMANDS[name] and find(value, '^=[%a_-]+$'))
      parts[#parts + 1] = value_counts and name .. sub(value, 1, 20) or name
    end
  end
  table.sort(parts)
  return table.concat(parts, '&')
end

-- The name of a URL's shape, such as `https://example.com/wiki?do=index&id`.
local function of_url(url)
  local mark = find(url, '?', 1, true)
  if not mark then return path_pattern(url, false) end
  return path_pattern(sub(url, 1, mark - 1), true) .. '?' .. query_pattern(sub(url, mark + 1))
end

local function of_indirect_queries(url)
  return 'queries linked from fruitless pages of ' .. origin_of(url)
end

-- For a shape with a query, a list with a row for each parameter. If `is_indirect`, it ends with the row for
-- all the queries that were found on misses.
local function wider_than(name, is_indirect)
  local mark = find(name, '?', 1, true)
  if not mark then return nil end
  local origin, names = origin_of(name), {}
  for part in gmatch(sub(name, mark + 1), '[^&]+') do
    names[#names + 1] = origin .. '/**?' .. (match(part, '^(.*)=[%a_-]+$') or part) .. '&...'
  end
  if is_indirect then names[#names + 1] = of_indirect_queries(name) end
  return names
end

-- The row for one query on every page of a folder: `/wiki/Crabs?version` and `/wiki/Gulls?version` share it.
-- Each script, such as `/print.php`, is a family of its own.
local function family_of(name)
  local address, query = match(name, '^([^?]*)(.*)')
  local is_script = find(address, '%.%a+$') and not find(address, '%.html?$')
  local folder = match(address, '^(%a+://[^/]*.*/)[^/]+/?$')
  return 'family of ' .. (not is_script and folder or address) .. query
end

local function of_echoes(original_url)
  return 'links on copies of ' .. sub(original_url, 1, NAME_LENGTH)
end

return { of_url = of_url, wider_than = wider_than, family_of = family_of, of_echoes = of_echoes }
