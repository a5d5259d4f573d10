-- Take back leases at once, without waiting for them to lapse.
--
-- Arguments: 'worker' and a worker's id ('' for all workers), or 'crawl' and a name; then 1 if the
--   worker crashed, which counts against the entries that it held.
-- Returns: how many leases were taken back.
-- uses: crawl domain pace lease
-- flags: allow-oom

local by, name, blame = take(), take(), take() == '1'
local start = name .. (by == 'crawl' and ' ' or name ~= '' and '.' or '')
local rows, taken = call('HGETALL', LEASES), 0
for i = 1, #rows, 2 do
  if string.sub(rows[by == 'crawl' and i + 1 or i], 1, #start) == start then
    revoke(rows[i], blame)
    taken = taken + 1
  end
end
save()
return taken
