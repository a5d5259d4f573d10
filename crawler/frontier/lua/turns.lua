-- Which early leases may be committed now: see lib/claim.lua.
--
-- Arguments:
--   lease_ids: text[]
-- Results:
--   turns: text[]      For each, 'now', 'later', or 'never' if it is to be handed back.
-- Flags: no-writes

local crawls = require('lib.crawls')
local domains = require('lib.domains')
local faults = require('lib.faults')
local leases = require('lib.leases')

local function turn_of(lease)
  local crawl = crawls.load(lease.crawl_name)
  if not crawls.is_live(crawl) then return 'never' end
  local domain, obstacle = domains.load(crawl, lease.domain_name), crawls.obstacle(crawl)
  -- At a limit, the slow URL could not be leased again while the early ones keep their places.
  local is_at_limit = obstacle == 'max_pages' or obstacle == 'credits' or domains.is_at_limit(domain)
  return (is_at_limit or not domains.has_earlier(domain, lease.rank)) and 'now' or 'later'
end

return function(args)
  local turns = {}
  leases.load_all(args.lease_ids)
  for i, id in ipairs(args.lease_ids) do
    local lease = leases.find(id)
    turns[i] = lease and select(2, faults.attempt(lease.crawl_name, function() return turn_of(lease) end)) or 'never'
  end
  return { turns = turns }
end
