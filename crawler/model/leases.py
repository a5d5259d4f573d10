"""What the frontier is given (seeds and links) and what it hands out (leases)."""

import math
import os
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from crawler.model.records import Outcome

LEASE_SECONDS = float(os.environ.get("CRAWLER_LEASE_SECONDS") or 10)
SUSPECT_LAPSES = 2
"""An entry whose lease has lapsed this often is processed alone."""
FATAL_LAPSES = 5
"""An entry whose lease has lapsed this often is discarded."""
SITEMAP_RANK = -1

EntryKind = Literal["page", "robots", "probe", "sitemap", "login", "prefetch"]


class Link(NamedTuple):
    """A request URL offered to the frontier."""

    url: str
    url_hash: bytes
    domain: str
    depth: int
    rank: int
    """Its place in its domain's queue, from 0 (first) to 511. Under bfs that is its depth."""
    scope_key: str = ""
    """What the frontier must find among the seeds' scope keys. Empty if it is known to be in scope."""
    rule: str = ""
    """The skip rule that keeps it out, so that the frontier only counts it."""
    suspicion: int = 0
    """1 if it is to go after the others of its rank, as a link marked rel=nofollow does."""


class Seed(NamedTuple):
    """A link from the operator, and what it grants. Unused fields are empty."""

    link: Link
    scope_key: str = ""
    trusted_host: str = ""
    """A host that may have a private address."""
    credential_origin: str = ""
    """An origin that is sent the crawl's headers and cookies."""
    remember: bool = False
    """Keep its hash, so that a later run can tell whether it was given the same seeds."""
    previous: bytes = b""
    """In a recrawl, what the previous folder knows of the URL, as JSON."""


class Verdict(NamedTuple):
    """How an entry is to end without a request."""

    outcome: Outcome
    reason: str


@dataclass(frozen=True, slots=True)
class Pace:
    """A domain's pace, over and above each crawl's options. Zero means no further restriction."""

    delay_seconds: float = 0
    concurrency: int = 0


@dataclass(slots=True, eq=False, kw_only=True)
class Lease:
    """The right to take one entry one step on: at most one request, then a commit."""

    id: str
    crawl: str
    version: str
    """Changes with the crawl's options."""
    epoch: int
    """Changes when a link that was out of scope may have come into it."""
    kind: EntryKind
    url: str
    """The URL as queued. For robots and probe entries, the origin."""
    target: str
    """Where its redirects have led, or empty."""
    domain: str
    depth: int
    lapses: int
    notes: dict[str, Any]
    """What earlier leases on this entry left for this one: attempts, hops, cookies."""
    verdict: Verdict | None
    robots_digest: str | None
    """Names the origin's robots.txt. None if there are no rules to obey."""
    previous: dict[str, Any] | None
    """In a recrawl, what the previous folder knows of the URL."""
    trusted: bool
    """Its host may have a private address."""
    sends_credentials: bool
    holds_token: bool
    """The lease holds the domain's token until its request is reported sent."""
    failing: bool
    """The domain's last request failed."""
    pace: Pace
    """What the rate limiter last asked for."""
    drainer: str = "owner"
    """Who reads the crawl's results: sink, owner or transient."""
    party: str | None = None
    """Whose share of the worker it uses. See lua/lib/parties.lua."""
    last_page: str | None = None
    """For a probe, the URL that last gave a page on its origin."""
    session: bytes | None = None
    """What Redis kept of its session when it was claimed. See visit/session/state.py."""
    needs_address: bool = False
    """The frontier must be told the host's IP address before the request may be sent."""
    recording: bytes | None = None
    """What a prefetch got for its URL. Such a lease has no token. See visit/recording.py."""
    valid_until: float
    """On this process's monotonic clock, a little before the lease lapses in Redis."""
    deadline: float = math.inf
    """When the worker stops renewing it."""
    sent: bool = False
    keeps_order: bool = True
    """Its commit waits for the entries before it: see lua/lib/turn.lua."""

    @property
    def may_be_large(self) -> bool:
        return self.kind in ("page", "sitemap", "prefetch")


class Share(NamedTuple):
    """How many visits a worker has under way for one party."""

    party: str
    running: int
    failing: int = 0
    """How many of those are for domains whose last request failed."""


class Demand(NamedTuple):
    """How much work a worker has room for, and from which crawls."""

    wanted: int
    failing: int
    """How many of those may be for domains whose last request failed."""
    held: int
    only_crawls: tuple[str, ...] | None = None
    """The names of the crawls that a caller's own worker serves. None is every crawl but the reserved."""
    declined_versions: tuple[str, ...] = ()
    """The crawls that this worker cannot serve, by `Lease.version`."""
    large: int = 1_000_000
    """How many may be for pages and sitemaps, whose bodies can be large."""
    shares: tuple[Share, ...] = ()
    spare: int = 1_000_000
    """How many more visits the worker could have, were all those under way to stall."""
    may_hold: bool = True
    """It has room for more pages that wait their turn."""


class Receipt(NamedTuple):
    """What the frontier made of one report."""

    lease_lost: bool = False
    """The lease had lapsed, so the report changed nothing."""
    duplicate_of: str | None = None
    """The page was refused as a copy of this stored one. The lease is still open, for the discard."""
    must_wait: bool = False
    """An entry that goes before it has not ended. Send this report and the lease's later ones again."""
    awaited: str | None = None
    """The URL whose turn it is, if it must wait and that is known."""


class Claim(NamedTuple):
    """The frontier's side of an exchange."""

    receipts: list[Receipt]
    """One for each report."""
    leases: list[Lease]
    wait_seconds: float
    """How long until more work falls due, as far as is known."""
    finished: bool = False
    """No crawl has anything waiting or leased, as opposed to nothing being ready yet."""
