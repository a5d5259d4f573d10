"""What a worker can tell the frontier about a lease. A lease's last report is an `Ending`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.model.leases import Lease, Link, Pace, Verdict
from crawler.model.records import Outcome


@dataclass(slots=True)
class Report:
    lease: Lease


@dataclass(slots=True)
class RequestSent(Report):
    """The request has left, so the domain's delay starts."""


@dataclass(slots=True)
class SlotReleased(Report):
    """The response is in, and slow work on it need not keep one of the domain's slots."""


@dataclass(slots=True)
class LinksFound(Report):
    """Links to queue, or to count as skipped. Offering a link twice changes nothing."""

    links: Sequence[Link]


@dataclass(slots=True, kw_only=True)
class LinksSkipped(Report):
    """Links that one rule is sure to keep out. They cost the frontier far less than in a `LinksFound`."""

    rule: str
    urls: Sequence[str]
    url_hashes: Sequence[bytes]


class Finding(NamedTuple):
    """What is known of one filter. lua/reports/filters_tried.lua describes the fields."""

    name: str
    distance: int
    message: str


@dataclass(slots=True)
class FiltersTried(Report):
    """Which of the crawl's filters have matched a link so far."""

    findings: Sequence[Finding]


@dataclass(slots=True, kw_only=True)
class PaginationFound(Report):
    """Links to the other pages of a listing, which add no depth if this page shows something new."""

    gist: bytes
    links: Sequence[Link]


@dataclass(slots=True, kw_only=True)
class DomainHealth(Report):
    """What a response says about its domain. It is sent only when there is something to say."""

    failed_origin: str = ""
    """The origin that gave no answer, or one that means an outage. Empty if it answered."""
    may_be_one_url: bool = False
    """The failure may be this URL's alone, so it counts only where a probe can ask for a known page."""
    pause_seconds: float = 0
    """How long to leave the whole domain alone."""
    pace: Pace | None = None
    """The rate limiter's new pace, if it has changed."""


@dataclass(slots=True)
class SeedRedirected(Report):
    """A seed's redirects have ended at `lease.target`, whose site joins the scope."""

    scope_key: str


@dataclass(slots=True, kw_only=True)
class OriginGivenUp(Report):
    """For a while, every URL of the origin ends with this verdict, and the origin is asked nothing."""

    origin: str
    verdict: Verdict
    unless_robots_kept: bool = False
    """Only its robots.txt failed, so the last good copy serves if there is one."""


@dataclass(slots=True, kw_only=True)
class ListingRead(Report):
    """A seed is a sitemap or a feed. The site with `scope_key`, if there is one, joins the scope."""

    packed_record: bytes
    url_hash: bytes
    scope_key: str


@dataclass(slots=True, kw_only=True)
class CookiesSet(Report):
    """Sealed cookies for the session of this name. They are dropped if its round has ended."""

    name: str
    round: int
    cookies: dict[str, str]
    seed: str


@dataclass(slots=True, kw_only=True)
class SessionDoubted(Report):
    """Queue a `login` entry for `url`, unless this round of the session has had one."""

    name: str
    round: int
    doubt: dict[str, str]
    url: str
    domain: str
    trusted_host: str


@dataclass(slots=True)
class Ending(Report):
    """A report that closes its lease."""


class TextLine(NamedTuple):
    sketch: bytes
    length: int


class ViewSigns(NamedTuple):
    lines: Sequence[TextLine]
    text: bytes
    heading: bytes
    title: bytes
    items: bytes
    arrangement: bytes
    base_hash: bytes
    is_named: bool
    parameters: int


class Look(NamedTuple):
    """What tells an empty date, or a view of another page. lua/lib/looks.lua describes the fields."""

    gist: bytes
    view: ViewSigns | None


@dataclass(slots=True, kw_only=True)
class PageFetched(Ending):
    """The entry gave a page. The frontier stores it, unless it is a duplicate."""

    packed_record: bytes
    url_hash: bytes
    final_url: str
    """The URL that answered, in canonical form."""
    final_hash: bytes
    twin_hash: bytes
    """What `/a`, `/a/` and `/a/index.html` share when their bodies are equal."""
    content_key: bytes = b""
    """What a domain's pages with the same content share. Empty if the page is not to be compared."""
    is_wanted: bool = False
    """It is a seed, or a recrawl's unchanged page, so equal content does not make it a duplicate."""
    canonical: Link | None = None
    """Another URL that the page names as its own."""
    look: Look | None = None
    marks: Sequence[str] = ()
    """The names of counters to add one to, such as needs_browser."""


@dataclass(slots=True, kw_only=True)
class Discarded(Ending):
    packed_record: bytes
    url_hash: bytes
    outcome: Outcome
    reason: str
    domain: str
    """The domain of the URL as queued, under which a retry would queue it again."""
    marks: Sequence[str] = ()


@dataclass(slots=True, kw_only=True)
class Postponed(Ending):
    """Put the entry back as it is, for another try."""

    notes: dict[str, Any]
    wait_seconds: float


@dataclass(slots=True, kw_only=True)
class FailedLocally(Ending):
    """The fault was on our side. Put the entry back as it was, and pause."""

    reason: str
    longest_pause_seconds: float
    patience_seconds: float
    """If such faults keep every URL from ending for this long, the crawl ends as incomplete."""


@dataclass(slots=True, kw_only=True)
class AddressFound(Ending):
    """Put the entry back unsent, so that it waits for room at its host's IP address."""

    origin: str
    address: str


@dataclass(slots=True, kw_only=True)
class Redirected(Ending):
    """Put the entry back under its target's domain, so that the hop waits for that domain's token."""

    notes: dict[str, Any]
    target: str
    domain: str
    url_hash: bytes = b""
    """Of the URL as queued. Only a page has one."""
    target_hash: bytes = b""
    """Given if a stored page with the target's URL would make the hop needless."""


@dataclass(slots=True, kw_only=True)
class OriginChecked(Ending):
    """A robots.txt fetch or a probe is over, so the URLs that waited for it may go on."""

    domain: str
    robots_txt: bytes | None = None
    """The rules to share with all workers: empty if the site has none, None if they were not read."""
    crawl_delay_seconds: float = 0


@dataclass(slots=True, kw_only=True)
class SessionChecked(Ending):
    """A `login` entry is over, and `row` is its session from now on."""

    name: str
    row: bytes
    stop: str = ""
    """failed or incomplete, if the crawl cannot go on."""
    reason: str = ""


@dataclass(slots=True)
class SitemapRead(Ending):
    packed_record: bytes


@dataclass(slots=True, kw_only=True)
class Prefetched(Ending):
    """What a prefetch has recorded for its page's own visit, and the links to prefetch next."""

    recording: bytes | None
    links: Sequence[Link]
