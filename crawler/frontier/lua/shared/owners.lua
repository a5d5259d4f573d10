-- Which stored page stands for a URL, when redirects and twin spellings give it several claimants.
--
-- `owners` maps a key to:
--   ''    nothing yet, and the key's own entry has redirected or been discarded
--   '='   the page that was queued under the canonical spelling of that URL, which saves storing it
--   URL   the page of that URL
-- It also maps a twin key (see twin_key) to the page with that body. So a duplicate always names a
-- stored page.

local DEFERRALS, DEFERRAL_MS = 3, 250

local function vacate(crawl, key)
  call('HSETNX', crawl.prefix .. 'owners', key, '')
end

-- Whether a URL has an entry of its own that waits at this lease's depth, and whether it waits at all.
-- Only bfs promises pages that do not depend on timing, so only there does that entry go first.
local function waits_alongside(lease, url)
  local score = lease.crawl.settings.breadth_first == 1 and call('ZSCORE', lease.crawl.prefix .. 'frontier', url)
  return score and math.floor(tonumber(score)) == lease.rank, score
end

-- A redirect has reached a URL whose own entry has not ended. If that entry is at the same depth, step
-- back and let it be the page; should it fail, this one still can be. Returns whether it stepped back.
local function defer(lease, sent, final_url)
  local crawl = lease.crawl
  local alongside, waiting = waits_alongside(lease, final_url)
  if alongside then
    requeue(lease, sent, lease.domain, now, 'last')
    return true
  end
  if waiting or crawl.settings.breadth_first == 0 or lease.domain.ranks[lease.rank].open == 1 then return false end
  local times = call('HINCRBY', crawl.prefix .. 'owners', 'deferred ' .. lease.entry, 1)
  if times > DEFERRALS then return false end
  requeue(lease, sent, lease.domain, now + DEFERRAL_MS * 4 ^ (times - 1)) -- it is in flight, or delayed
  return true
end

-- Make this response the page for its final URL, given in canonical form. Returns nil if it now is,
-- the URL of the page that already was, or '' if the entry has been put back.
local function claim_page(lease, sent, key, final_key, final_url, twin)
  local owners = lease.crawl.prefix .. 'owners'
  local owner = call('HGET', owners, final_key)
  if owner and owner ~= '' then return owner == '=' and final_url or owner end
  local sibling = twin ~= '' and call('HGET', owners, twin)
  if sibling then return sibling end
  local has_own_entry = final_key ~= key and not mark_seen(lease.crawl, final_key) and not owner
  if has_own_entry and defer(lease, sent, final_url) then return '' end
  call('HSET', owners, final_key, lease.entry == final_url and '=' or lease.entry)
  if twin ~= '' then call('HSET', owners, twin, lease.entry) end
end
