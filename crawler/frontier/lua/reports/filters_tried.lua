-- Keep, for each of the crawl's filters, the best that any worker has found: see visit/idle_filters.py.
--
-- Arguments:
--   findings: Finding[]   One for each filter.
-- Finding:
--   name: text
--   distance: integer     0 if it has matched. Otherwise lower for a likelier remedy.
--   message: text

local call = redis.call
local PREFIX = 'filter '

return function(lease, report)
  local key, is_current = lease.crawl.keys.examples, {}
  for _, finding in ipairs(report.findings) do
    local field = PREFIX .. finding.name
    local kept = call('HGET', key, field)
    is_current[field] = true
    if not kept or finding.distance < tonumber(string.match(kept, '^%d+')) then
      call('HSET', key, field, string.format('%d ', finding.distance) .. finding.message)
    end
  end
  for _, field in ipairs(call('HKEYS', key)) do -- those of an earlier run's options
    if string.sub(field, 1, #PREFIX) == PREFIX and not is_current[field] then call('HDEL', key, field) end
  end
end
