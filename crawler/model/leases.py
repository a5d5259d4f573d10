"""What passes between a worker and the frontier."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

LEASE_SECONDS = float(os.environ.get("CRAWLER_LEASE_SECONDS") or 10)
SUSPECT_LAPSES = 2
"""An entry whose lease has lapsed this often is processed alone."""
FATAL_LAPSES = 5
"""An entry whose lease has lapsed this often is discarded."""
SITEMAP_RANK = -1


class Link(NamedTuple):
    """A request URL offered to the frontier."""

    url: str
    key: bytes
    domain: str
    depth: int
    rank: int
    scope_key: str = ""
    """What the frontier must find among the seeds' scope keys. Empty if it is known to be in scope."""
    rule: str = ""
    """The skip rule that keeps it out, so that the frontier only counts it."""


class Seed(NamedTuple):
    """A link from the operator, and what it grants. Unused parts are empty."""

    link: Link
    scope_key: str = ""
    trusted_host: str = ""
    """A host that may have a private address."""
    credential_origin: str = ""
    """An origin that is sent the crawl's headers and cookies."""
    remember: bool = False
    earlier: bytes = b""
    """What the --since folder knows of the URL, as JSON."""


@dataclass(slots=True, eq=False)
class Lease:
    """The right to take one entry one step on: at most one request, then a commit."""

    token: str
    crawl: str
    version: str
    """Changes with the crawl's options."""
    epoch: int
    """Changes when a link that was out of scope may have come into it."""
    kind: Literal["page", "robots", "probe", "sitemap"]
    url: str
    """The URL as queued. For robots and probe entries, the origin."""
    target: str
    """Where its redirects have led, or empty."""
    domain: str
    depth: int
    lapses: int
    notes: dict[str, Any]
    """What earlier leases on this entry left for this one: attempts, hops, cookies."""
    verdict: str
    """"outcome reason" if the entry is to end without a request."""
    robots: str
    """The digest of the origin's robots.txt, or "-" if there is none to obey."""
    previous: dict[str, Any] | None
    trusted: bool
    sends_credentials: bool
    paced: bool
    """The lease holds the domain's token until it is reported sent."""
    failing: bool
    slow_ms: int
    concurrency_cap: int
    valid_until: float
    """On this process's monotonic clock, a little before the lease lapses in Redis."""
    deadline: float = field(default=float("inf"))
    """When the worker stops renewing it."""
    sent: bool = False


class Report(NamedTuple):
    """One thing to tell the frontier about a lease. frontier/reports.py makes each kind."""

    lease: Lease
    kind: str
    arguments: tuple[str | bytes | int, ...] = ()
    links: tuple[Link, ...] = ()


class Demand(NamedTuple):
    """How much work a worker has room for."""

    wanted: int
    failing: int
    """How many of those may be for domains whose last request failed."""
    held: int


class Claim(NamedTuple):
    """The frontier's side of an exchange."""

    answers: list[str | None]
    """For each report: None if its lease is lost, the original's URL for a duplicate page, else ""."""
    leases: list[Lease]
    wait_seconds: float
    """How long until more work falls due, as far as is known."""
    finished: bool = False
    """No crawl has anything waiting or leased, as opposed to nothing being ready yet."""
