-- Queue a session's one `login` entry, which goes before the domain's pages and holds them back.
--
-- Arguments:
--   name: text
--   round: integer      The session's, when the visit began.
--   doubt: json
--   url: text           What the entry asks for first.
--   domain: text        That URL's.
--   trusted_host: text  A host that the operator named, which may have a private address. Or empty.

local constants = require('constants')
local domains = require('lib.domains')
local queue = require('lib.queue')
local sessions = require('lib.sessions')

return function(lease, report)
  local crawl = lease.crawl
  local session = sessions.current(crawl, report.name, report.round)
  if not session then return end
  session.doubt = cjson.decode(report.doubt)
  sessions.store(crawl, report.name, cjson.encode(session))
  if report.trusted_host ~= '' then redis.call('SADD', crawl.keys.trusted, report.trusted_host) end
  crawl.origins = {} -- they were read without that trust
  queue.add(domains.load(crawl, report.domain), constants.ORIGIN_RANK, 0, 'login ' .. report.url)
end
