-- Admitting links. Doing it twice changes nothing, so a huge page can send its links in chunks.
--
-- Link:
--   url: text
--   url_hash: bytes
--   domain: text
--   depth: integer
--   rank: integer
--   scope_key: text  Empty if the link is known to be in scope.
--   rule: text       The rule that keeps it out, or empty.
--   suspicion: integer  1 if it is to go after the others of its rank.

local base = require('lib.base')
local constants = require('constants')
local crawls = require('lib.crawls')
local domains = require('lib.domains')
local order = require('lib.order')
local queue = require('lib.queue')

local call, sub = redis.call, string.sub

-- With a limit of N pages a domain, 3N + 20 URLs are kept for it: some will turn out to be broken.
local SPARE_FACTOR, SPARE_URLS = 3, 20

local SKIP_FIELD_BYTES = 8 -- skipped links are known by the first half of their hash

local function skip_field(url_hash)
  return sub(url_hash, 1, SKIP_FIELD_BYTES)
end

-- Count links as skipped, each once. Returns how many are new.
local function skip(crawl, url_hashes, rule)
  local are_seen, fields, unseen = base.look_up_all('SMISMEMBER', crawl.keys.seen, url_hashes), {}, 0
  for i = 1, #url_hashes do
    if are_seen[i] == 0 then
      unseen = unseen + 1
      fields[unseen] = sub(url_hashes[i], 1, SKIP_FIELD_BYTES)
    end
  end
  local rules, pairs_to_set, size = base.look_up_all('HMGET', crawl.keys.skipped, fields), {}, 0
  for i = 1, unseen do
    if not rules[i] then pairs_to_set[size + 1], pairs_to_set[size + 2], size = fields[i], rule, size + 2 end
  end
  if size == 0 then return 0 end
  local count = base.call_with_all('HSET', crawl.keys.skipped, pairs_to_set)
  crawls.count(crawl, 'skipped:' .. rule, count)
  crawls.count(crawl, 'skipped', count)
  return count
end

-- Stop counting these links as skipped, where they were.
local function unskip(crawl, url_hashes)
  if crawl.stats.skipped <= 0 then return end
  local fields = {}
  for i = 1, #url_hashes do fields[i] = skip_field(url_hashes[i]) end
  local rules = base.look_up_all('HMGET', crawl.keys.skipped, fields)
  for i = 1, #fields do
    if rules[i] and call('HDEL', crawl.keys.skipped, fields[i]) == 1 then
      crawls.count(crawl, 'skipped:' .. rules[i], -1)
      crawls.count(crawl, 'skipped', -1)
    end
  end
end

-- Returns whether the hash is new.
local function mark_seen(crawl, url_hash)
  if call('SADD', crawl.keys.seen, url_hash) == 0 then return false end
  unskip(crawl, { url_hash })
  return true
end

-- Returns whether the key is new. Workers remember the links that they have sent, and a new epoch
-- makes them forget.
local function widen_scope(crawl, scope_key)
  if call('SADD', crawl.keys.scope, scope_key) == 0 then return false end
  crawls.count(crawl, 'epoch', 1)
  crawl.in_scope = nil
  return true
end

local function is_in_scope(crawl, scope_key)
  crawl.in_scope = crawl.in_scope or {}
  local known = crawl.in_scope
  known[scope_key] = known[scope_key] or call('SISMEMBER', crawl.keys.scope, scope_key)
  if known[scope_key] == 1 then return true end
  local enclosing = string.match(scope_key, '^(%S* .*/)[^/]*/$') -- see urls/sections.py
  return enclosing ~= nil and is_in_scope(crawl, enclosing)
end

-- How many more URLs the domain may keep. `domain` is nil if the crawl has run out of domain numbers.
local function room_of(domain)
  if not domain then return 0 end
  local limit = domain.crawl.settings.max_domain_pages
  if limit >= constants.UNLIMITED then return math.huge end
  return limit * SPARE_FACTOR + SPARE_URLS - domain.pages - domains.unfinished(domain)
end

-- Keep a link whose domain is full, compactly, in case the limit is raised.
local function set_aside(crawl, link)
  if call('HGET', crawl.keys.skipped, skip_field(link.url_hash)) == 'domain_limit' then return end
  unskip(crawl, { link.url_hash })
  if skip(crawl, { link.url_hash }, 'domain_limit') == 1 then
    call('RPUSH', crawl.keys.overflow, link.url_hash .. require('rows.overflow').format(link))
  end
end

-- Outside bfs, a shorter way to a waiting URL may be found later.
local function shorten(crawl, link)
  local score = call('ZSCORE', crawl.keys.frontier, link.url)
  local state = score and queue.read_state(crawl, link.url, math.floor(score))
  if state and state.depth > link.depth then
    state.depth = link.depth
    queue.write_state(crawl, link.url, state)
  end
end

-- A link has been seen before. Returns whether that has put it back in the queue.
local function meet_again(crawl, link)
  if link.depth == 0 then
    local domain = domains.load(crawl, link.domain)
    if domain and require('lib.fruitless').revive_as_seed(domain, link.url) then return true end
  end
  if crawl.settings.breadth_first == 0 then shorten(crawl, link) end
  return false
end

-- Queue new links that have one domain and one rank, and add their URLs to `queued`.
local function queue_alike(crawl, alike, queued)
  local domain = domains.load(crawl, alike[1].domain)
  local room, kept, url_hashes = room_of(domain), {}, {}
  for i = 1, #alike do
    if i <= room then kept[i], url_hashes[i] = alike[i], alike[i].url_hash else set_aside(crawl, alike[i]) end
  end
  if not kept[1] then return end
  crawls.count(crawl, 'discovered', queue.add_links(domain, kept[1].rank, kept))
  base.call_with_all('SADD', crawl.keys.seen, url_hashes)
  unskip(crawl, url_hashes)
  for i = 1, #kept do queued[#queued + 1] = kept[i].url end
end

-- Queue the new ones of some links that no rule excludes, and add their URLs to `queued`, which it returns.
local function offer(crawl, links, queued)
  local url_hashes = {}
  for i = 1, #links do url_hashes[i] = links[i].url_hash end
  local are_seen = base.look_up_all('SMISMEMBER', crawl.keys.seen, url_hashes)
  local groups, last_group_of, is_grouped, repeats = {}, {}, {}, {}
  for i = 1, #links do
    local link = links[i]
    if are_seen[i] == 1 or is_grouped[link.url_hash] then
      repeats[#repeats + 1] = link
    else
      local group = last_group_of[link.domain]
      if not group or group[1].rank ~= link.rank then
        group = {}
        groups[#groups + 1], last_group_of[link.domain] = group, group
      end
      group[#group + 1], is_grouped[link.url_hash] = link, true
    end
  end
  for i = 1, #groups do queue_alike(crawl, groups[i], queued) end
  for i = 1, #repeats do
    if meet_again(crawl, repeats[i]) then queued[#queued + 1] = repeats[i].url end
  end
  return queued
end

local function offer_sitemap(crawl, link)
  local domain = domains.load(crawl, link.domain)
  if domain and call('SISMEMBER', crawl.keys.sitemaps, link.url_hash) == 0 then
    queue.add(domain, link.rank, link.depth, 'sitemap ' .. link.url)
    call('SADD', crawl.keys.sitemaps, link.url_hash)
  end
end

-- Queue each link, or count it as skipped. Adds the new pages' URLs to `queued`, which it returns.
local function admit(crawl, links, queued)
  local followed, skipped = {}, {}
  for i = 1, #links do
    local link = links[i]
    local rule = link.rule
    if link.scope_key ~= '' and not is_in_scope(crawl, link.scope_key) then rule = 'scope' end
    if link.rank == constants.SITEMAP_RANK then
      if rule == '' then offer_sitemap(crawl, link) end
    elseif rule == '' then
      followed[#followed + 1] = link
    else
      skipped[rule] = skipped[rule] or {}
      table.insert(skipped[rule], link.url_hash)
    end
  end
  offer(crawl, followed, queued)
  for rule, url_hashes in pairs(skipped) do skip(crawl, url_hashes, rule) end
  return queued
end

-- Admit a link at the lease's own rank, or move it up there if it waits further back. With `is_urgent`
-- it goes first. Returns whether it is now unfinished there.
local function advance(lease, link, is_urgent)
  local crawl, url = lease.crawl, link.url
  link.rank = lease.rank
  admit(crawl, { link }, {})
  local domain, rank = domains.load(crawl, link.domain), nil
  if domain and link.rule == '' then rank = order.locate(domain, url) end
  if not rank or rank < lease.rank then return false end
  if rank > lease.rank then
    if not call('ZSCORE', crawl.keys.frontier, url) then return false end -- it is leased
    local state = queue.read_state(crawl, url, rank)
    state.depth = math.min(state.depth, link.depth)
    queue.remove(domain, rank, url)
    queue.write_state(crawl, url, state)
    queue.push(domain, lease.rank, url, false, order.place_of(url))
  end
  if is_urgent then queue.move_to_front(domain, lease.rank, url) end
  return true
end

return {
  admit = admit, advance = advance, offer = offer, unskip = unskip, mark_seen = mark_seen, widen_scope = widen_scope,
  is_in_scope = is_in_scope, skip = skip,
}
