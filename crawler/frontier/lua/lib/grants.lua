-- What a worker is told with each new lease.
--
-- Grant:
--   lease.id: text
--   lease.crawl_name: text
--   lease.domain_name: text
--   lease.entry: text
--   version: text
--   epoch: integer
--   state.depth: integer
--   state.lapses: integer
--   state.target: text
--   state.notes: json?
--   origin.robots_digest: text?
--   origin.trusted: flag
--   origin.sends_credentials: flag
--   origin.needs_address: flag
--   pace.limiter_delay: integer
--   pace.limiter_concurrency: integer
--   lease.delay: integer         Above 0 if it holds the domain's token.
--   lease.own_delay: integer     Above 0 if it holds its key's own token.
--   failing: flag                The domain's last request failed.
--   drainer: text
--   party: text?                 Whose share of the worker it uses.
--   last_page: text?             For a probe, the URL that last gave a page on its origin.
--   previous: json?              What a recrawl's previous folder knows of the URL.
--   session: bytes?              The row of the session that its request belongs to.
--   recording: bytes?            The response that a prefetch got, in place of a request.
--   verdict: Verdict?            How it is to end without a request.

local base = require('lib.base')
local constants = require('constants')
local coverage = require('lib.coverage')
local crawls = require('lib.crawls')
local origins = require('lib.origins')
local paces = require('lib.paces')
local ready = require('lib.ready')
local sessions = require('lib.sessions')

local call, ORIGIN_RANK = redis.call, constants.ORIGIN_RANK

local function next_lease_id(claim)
  return claim.id_prefix .. base.integer(#claim.grants)
end

-- Add a new lease to the claim, and return its Grant. `url` is the page's, as a recrawl would know it.
local function add(claim, lease, url, state, origin)
  local crawl, domain, pace = lease.crawl, lease.domain, paces.load(lease.domain_name)
  local counts = lease.rank == ORIGIN_RANK and coverage.find(crawl, origins.name_of(lease.entry))
  claim.grants[#claim.grants + 1] = {
    lease = lease, version = crawl.settings.version, epoch = crawl.stats.epoch, state = state, origin = origin,
    pace = pace, failing = domain.failures > 0, drainer = crawl.settings.drainer, party = ready.party_of(crawl),
    previous = crawl.settings.recrawl == 1 and call('HGET', crawl.keys.previous, url),
    last_page = counts and counts.last_page, session = sessions.row_for(crawl, domain.name),
    verdict = false, recording = false,
  }
  if lease.has_slot then
    domain.worker = claim.worker_tag
    if origin.address then require('lib.addresses').reserve(lease, origin.address) end
    paces.leave_lines(domain)
  end
  if crawl.stats.status == 'pending' then crawls.set(crawl, 'status', 'running') end
  if lease.rank == ORIGIN_RANK then claim.origins = claim.origins - 1 else claim.large = claim.large - 1 end
  claim.wanted = claim.large > 0 and claim.origins > 0 and claim.wanted - 1 or 0
  if domain.failures > 0 then
    claim.failing, crawl.party.failing_owed = claim.failing - 1, crawl.party.failing_owed - 1
  end
  return claim.grants[#claim.grants]
end

return { next_lease_id = next_lease_id, add = add }
