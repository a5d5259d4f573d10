-- Lend one of a domain's slots to a request of a page in the browser. See lib/loans.lua.
--
-- Arguments:
--   domain: text
--   loan_id: text
--   concurrency: integer     The crawl's own limit.
--   seconds: number          The longest that the request may take.
-- Results:
--   lent: flag
--   paused_ms: integer       For how much longer the domain has asked to be left alone.
-- Flags: allow-oom

local base = require('lib.base')
local loans = require('lib.loans')
local paces = require('lib.paces')
local transaction = require('lib.transaction')

local function limit_of(pace, limit)
  if pace.slots > 0 then limit = math.min(limit, pace.strictest_concurrency) end
  if pace.limiter_concurrency > 0 then limit = math.min(limit, pace.limiter_concurrency) end
  return limit
end

return function(args)
  return transaction.run(function()
    local pace = paces.load(args.domain)
    local paused_ms = math.max(math.min(pace.paused_until, pace.free_at) - base.now, 0)
    local lent = paused_ms == 0 and loans.requests(pace) < limit_of(pace, args.concurrency)
    if lent then loans.lend(pace, args.loan_id, base.now + base.milliseconds(args.seconds)) end
    return { lent = lent, paused_ms = paused_ms }
  end)
end
