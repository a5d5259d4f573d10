-- The frame of every script that changes a crawl. State is loaded as it is needed, changed in
-- memory, and written back here, whether or not the script's work got to its end.

local accounts = require('lib.accounts')
local base = require('lib.base')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local faults = require('lib.faults')
local leases = require('lib.leases')
local order = require('lib.order')
local paces = require('lib.paces')
local schedule = require('lib.schedule')

local function save()
  base.note_time(next(crawls.loaded) ~= nil)
  leases.save()
  paces.save()
  for name, crawl in pairs(crawls.loaded) do
    faults.attempt(name, function() domains.save(crawl) end)
    faults.attempt(name, function() order.save(crawl) end)
    faults.attempt(name, function() coverage.save(crawl) end)
    faults.attempt(name, function() schedule.settle(crawl) end)
    faults.attempt(name, function() crawls.save(crawl) end)
  end
  accounts.save()
  for name, cause in pairs(faults.causes) do require('lib.failure').store(name, cause) end
end

-- Run `work`, which keeps each crawl's errors to that crawl with faults.attempt.
local function run(work)
  local ok, result = xpcall(work, faults.describe)
  save()
  if not ok then error(result) end
  return result
end

-- Run `work(crawl)`. An error fails the crawl, and is the script's reply.
local function on_crawl(name, work)
  local crawl
  local _, result = faults.attempt(name, function()
    crawl = crawls.load(name)
    return crawl and work(crawl)
  end)
  save()
  if faults.causes[name] then faults.raise('FAULT', 'crawl ' .. name .. ' failed: ' .. faults.causes[name]) end
  if not crawl then faults.raise('NOCRAWL', name) end
  return result
end

return { run = run, on_crawl = on_crawl }
