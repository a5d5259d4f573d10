-- Add cookies to a session, or replace some that it has.
--
-- Arguments:
--   name: text
--   round: integer    The session's, when the request was made.
--   cookies: json     Sealed cookies, by their digests.
--   seed: text        The URL that answered, if it is a seed's.

local sessions = require('lib.sessions')

local MOST_COOKIES = 50

return function(lease, report)
  local session = sessions.current(lease.crawl, report.name, report.round)
  if not session then return end
  local held, count = session.cookies or {}, 0
  for _ in pairs(held) do count = count + 1 end
  for digest, sealed in pairs(cjson.decode(report.cookies)) do
    if not held[digest] then count = count + 1 end
    if held[digest] or count <= MOST_COOKIES then held[digest] = sealed end
  end
  session.cookies = held
  if (session.seed or '') == '' then session.seed = report.seed end
  sessions.store(lease.crawl, report.name, cjson.encode(session))
end
