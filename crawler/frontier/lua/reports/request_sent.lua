-- The request has left, so the domain's delay starts.

local paces = require('lib.paces')

return function(lease)
  if not lease.has_slot then return end
  local pace = paces.load(lease.domain_name)
  paces.release_token(pace, lease, true)
  paces.call_next(pace)
end
