-- The request has left, so the domain's delay starts.

local paces = require('lib.paces')

return function(lease)
  if lease.has_slot then paces.release_tokens(lease, true) end
end
