-- Add a chunk of seeds, reopening a completed crawl.
--
-- Arguments:
--   crawl: text
--   seeds: Seed[]
-- Results:
--   added: integer            How many were new.
-- Seed:
--   link: Link
--   scope_key: text           This and the rest are empty where they do not apply.
--   trusted_host: text
--   credential_origin: text
--   previous: bytes           What a recrawl's previous folder knows of it.
--   remember: flag

local crawls = require('lib.crawls')
local links = require('lib.links')
local origins = require('lib.origins')
local transaction = require('lib.transaction')

local call = redis.call

-- Returns whether it was new.
local function add_seed(crawl, seed)
  local link = seed.link
  if seed.scope_key ~= '' then links.widen_scope(crawl, seed.scope_key) end
  if seed.trusted_host ~= '' then call('SADD', crawl.keys.trusted, seed.trusted_host) end
  if seed.credential_origin ~= '' then call('SADD', crawl.keys.credential_origins, seed.credential_origin) end
  if seed.remember then call('SADD', crawl.keys.seeds, link.url_hash) end
  local is_new = links.admit(crawl, link)
  if seed.previous ~= '' and (is_new or call('ZSCORE', crawl.keys.frontier, link.url)) then
    call('HSET', crawl.keys.previous, link.url, seed.previous)
  end
  return is_new
end

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    local added, has_verdicts = 0, call('EXISTS', crawl.keys.origins) == 1
    for _, seed in ipairs(args.seeds) do
      if add_seed(crawl, seed) then
        added = added + 1
        if has_verdicts then origins.forget_verdict(crawl, origins.name_of(seed.link.url)) end -- a new try
      end
    end
    crawls.expect_more_seeds(crawl)
    if added > 0 then crawls.reopen_if_completed(crawl) end
    return { added = added }
  end)
end
