-- A crawl's sessions, each a JSON object that visit/session/state.py describes.

local crawls = require('lib.crawls')

local call = redis.call
local WHOLE_CRAWL = '*'

-- The row of the session that a domain's requests belong to. Most crawls have none, and pay nothing.
local function row_for(crawl, domain_name)
  if not crawl.stats.has_sessions then return false end
  local rows = call('HMGET', crawl.keys.sessions, WHOLE_CRAWL, domain_name)
  return rows[1] or rows[2]
end

local function store(crawl, name, row)
  call('HSET', crawl.keys.sessions, name, row)
  crawls.set(crawl, 'has_sessions', 1)
end

-- The session, if it is still in this round and not in doubt. Otherwise the report is out of date.
local function current(crawl, name, round)
  local row = call('HGET', crawl.keys.sessions, name)
  if not row then return { round = round } end
  local session = cjson.decode(row)
  if session.round == round and not (session.doubt and session.doubt.id) then return session end
end

local function is_login(entry)
  return string.sub(entry, 1, 6) == 'login '
end

return { is_login = is_login, row_for = row_for, store = store, current = current }
