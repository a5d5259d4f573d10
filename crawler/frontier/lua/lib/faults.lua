-- Catching an error, so that it costs only the crawl that it arose in.
--
-- Redis does not roll a script back. So a transition makes the writes that can fail before it changes
-- the counters that they back, and does its tidying last.

-- The cause of each crawl's failure in this script, by the crawl's name. lib/failure.lua stores them.
local causes = {}

-- A message handler for xpcall. It gives { err = 'file:line: message' }, or an outage's own reply.
local function describe(problem)
  if type(problem) == 'table' and problem.described then return problem end
  local message = type(problem) == 'table' and problem.err or tostring(problem)
  if require('constants.outage_codes')[string.match(message, '^%u+') or ''] then
    return { err = message, described = true, outage = true }
  end
  local line, rest = string.match(message, '^[^\n]-:(%d+): (.*)')
  local level = 3 -- the caller of pcall's caller
  while not line and level < 8 do -- scripts have no debug library, but error() can name a caller's line
    line = string.match(select(2, pcall(error, '', level)), ':(%d+): $')
    level = level + 1
  end
  local place = 'a script'
  for _, file in ipairs(require('source_map')) do
    if line and tonumber(line) > file.offset then place = file.name .. ':' .. (line - file.offset) end
  end
  return { err = place .. ': ' .. (rest or message), described = true }
end

-- Run `work` on a crawl's behalf. Returns whether it got to its end, and then its result.
local function attempt(crawl_name, work)
  local ok, result = xpcall(work, describe)
  if ok then return true, result end
  if result.outage then error(result) end
  causes[crawl_name] = causes[crawl_name] or result.err
  return false
end

-- End the script with an error that Python turns into an exception: see errors.py.
local function raise(code, message)
  error({ err = message, code = code, described = true })
end

-- Run a script's whole body, unless a later release has raised the format.
local function run(body)
  local format = redis.pcall('GET', require('keys').FORMAT)
  if (tonumber(format) or 0) > require('constants').FORMAT_VERSION then return { err = 'OUTDATED ' .. format } end
  local ok, result = xpcall(body, describe)
  if ok then return result end
  if result.outage then return { err = result.err } end
  return { err = (result.code or 'FAULT') .. ' ' .. result.err }
end

return { causes = causes, describe = describe, attempt = attempt, raise = raise, run = run }
