-- Extend the leases that a worker lists, if they are still live.
--
-- Arguments: the tokens.
-- Returns: 1 or 0 for each token.
-- uses: crawl
-- flags: allow-oom

local expiry, live = now + LEASE_MS, {}
while cursor < #ARGV do
  local token = take()
  local found = call('ZSCORE', PREFIX .. '_expiries', token)
  if found then call('ZADD', PREFIX .. '_expiries', expiry, token) end
  live[#live + 1] = found and 1 or 0
end
return live
