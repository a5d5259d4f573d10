-- A request that borrowed a slot has ended. See lib/loans.lua.
--
-- Arguments:
--   domain: text
--   loan_id: text
--   starts_delay: flag       It was part of a visit to this domain, whose delay now runs from here.
--   pause_seconds: number    How long its answer asks that the domain be left alone.
-- Results:
--   done: flag
-- Flags: allow-oom

local base = require('lib.base')
local loans = require('lib.loans')
local paces = require('lib.paces')
local transaction = require('lib.transaction')

return function(args)
  return transaction.run(function()
    local pace = paces.load(args.domain)
    loans.take_back(pace, args.loan_id)
    if args.starts_delay then pace.sent_at, pace.changed = base.now, true end
    paces.pause(pace, base.milliseconds(args.pause_seconds))
    paces.call_next(pace)
    return { done = true }
  end)
end
