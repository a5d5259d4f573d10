"""The kinds of plug-in. Plug-ins decide; the frontier's Lua enforces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    import httpx

    from crawler.model.leases import Lease, Pace, Seed
    from crawler.model.records import CrawlIdentity, Record
    from crawler.model.reports import Report


@runtime_checkable
class Frontier(Protocol):
    """What one crawl puts into the frontier. A plug-in wraps the real one: subclass `FrontierWrapper`."""

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        """Queue seeds and return how many were new."""

    def commit(self, lease: Lease, reports: Sequence[Report]) -> None:
        """Send what became of one lease. The last report must be the `Ending`."""


@runtime_checkable
class LinkFilter(Protocol):
    def accept_link(self, url: str) -> bool:
        """Whether to follow a link, a redirect or a sitemap's entry. Seeds are not asked about."""


@runtime_checkable
class Enricher(Protocol):
    def enrich(self, record: Mapping[str, Any], html: str) -> Mapping[str, Any]:
        """Fields to add to a page's record. `html` is there whether or not it is stored."""


@dataclass(frozen=True, slots=True)
class Answer:
    """How a domain answered one request."""

    status_code: int | None
    """None after a time-out or a connection error."""
    seconds: float
    attempt: int
    """1 for the first request for this URL."""


@runtime_checkable
class RateLimiter(Protocol):
    def pace(self, domain: str, current: Pace, answer: Answer) -> Pace:
        """The domain's next pace. It can slow a crawl, and never speed it past its options."""


@runtime_checkable
class Strategy(Protocol):
    def rank(self, url: str, text: str, depth: int) -> int:
        """A link's place in its domain's queue, from 0 (first) to 511."""


@runtime_checkable
class ContentFilter(Protocol):
    def reject(self, url: str, title: str, text: str) -> str | None:
        """The reason to discard this page as `filtered`, or None to store it."""


@runtime_checkable
class Store(Protocol):
    """Where the sink writes one crawl. Its methods may block: they run in a thread, one at a time."""

    def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        """Roll back to `checkpoint` (None for a new crawl) and return the checkpoint to go on from.

        Records written after it are delivered again, so a store is exactly-once only if it undoes
        them here. It is called again, after `close`, whenever Redis or a write has failed.
        """

    def write(self, records: Sequence[Record]) -> bytes:
        """Make a batch durable and return the checkpoint after it."""

    def acknowledge(self) -> None:
        """Redis holds the last checkpoint. Called after each batch, and each second while idle."""

    def close(self, *, ended: bool) -> None:
        """Let go. `ended` means that the crawl has ended and all its records are acknowledged."""


@runtime_checkable
class EventEmitter(Protocol):
    async def emit(self, crawl: str, records: Sequence[Record]) -> None:
        """Hear of records once they are durable."""


@runtime_checkable
class Cache(Protocol):
    def wrap(self, transport: httpx.AsyncBaseTransport) -> httpx.AsyncBaseTransport:
        """A transport that answers what it can and passes the rest on."""
