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

local base = require('lib.base')
local crawls = require('lib.crawls')
local links = require('lib.links')
local origins = require('lib.origins')
local transaction = require('lib.transaction')

local call = redis.call

-- The seeds' different values of one field, less the empty one.
local function values_of(seeds, field)
  local values, is_listed = {}, { [''] = true }
  for _, seed in ipairs(seeds) do
    local value = seed[field]
    if not is_listed[value] then values[#values + 1], is_listed[value] = value, true end
  end
  return values
end

-- Returns the URLs that were new.
local function admit_seeds(crawl, seeds)
  for _, scope_key in ipairs(values_of(seeds, 'scope_key')) do links.widen_scope(crawl, scope_key) end
  base.call_with_all('SADD', crawl.keys.trusted, values_of(seeds, 'trusted_host'))
  base.call_with_all('SADD', crawl.keys.credential_origins, values_of(seeds, 'credential_origin'))
  local seed_links, remembered = {}, {}
  for i, seed in ipairs(seeds) do
    seed_links[i] = seed.link
    if seed.remember then remembered[#remembered + 1] = seed.link.url_hash end
  end
  base.call_with_all('SADD', crawl.keys.seeds, remembered)
  return links.admit(crawl, seed_links, {})
end

-- Keep what the previous folder knows of each seed that is waiting.
local function keep_previous(crawl, seeds, new_urls)
  local is_new, fields = {}, {}
  for _, url in ipairs(new_urls) do is_new[url] = true end
  for _, seed in ipairs(seeds) do
    local url = seed.link.url
    if seed.previous ~= '' and (is_new[url] or call('ZSCORE', crawl.keys.frontier, url)) then
      fields[#fields + 1], fields[#fields + 2] = url, seed.previous
    end
  end
  base.call_with_all('HSET', crawl.keys.previous, fields)
end

return function(args)
  return transaction.on_crawl(args.crawl, function(crawl)
    local new_urls = admit_seeds(crawl, args.seeds)
    keep_previous(crawl, args.seeds, new_urls)
    if call('EXISTS', crawl.keys.origins) == 1 then
      for _, url in ipairs(new_urls) do origins.forget_verdict(crawl, origins.name_of(url)) end -- a new try
    end
    crawls.expect_more_seeds(crawl)
    if new_urls[1] then crawls.reopen_if_completed(crawl) end
    return { added = #new_urls }
  end)
end
