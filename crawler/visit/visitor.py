"""What all visits share: their state, and the rule for trying again."""

import random
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.model.reports import AddressFound, FailedLocally, Postponed, Report
from crawler.urls.parts import site_of
from crawler.visit.failure import AddressUnreported, Failure

if TYPE_CHECKING:
    from crawler.visit.recording import Recording

CLUSTER_PATIENCE = 180
"""How long a cluster waits for an outage to end, in multiples of `backoff_max_seconds`: three hours."""
_OWN_PATIENCE = 2
"""The same for a fault on our side, in a crawl that somebody is waiting for."""
_LEAST_PATIENCE_SECONDS = 1


@dataclass(slots=True)
class Visit:
    """One lease while it is being worked on."""

    lease: Lease
    url: str
    """What to request: the entry's URL, or where its redirects have led."""
    attempts: int
    """Requests for that URL so far."""
    status: int | None = None
    """Of the response, once there is one."""
    sitemaps: list[str] = field(default_factory=list)
    """For a seed, the sitemaps to queue when it ends."""
    recording: "Recording | None" = None
    """In a prefetch, it keeps the answers. In the page's own visit, it gives them again."""
    reports: list[Report] = field(default_factory=list)
    """What to commit. The last one ends the lease."""


@dataclass(frozen=True, kw_only=True)
class Visitor(ABC):
    """Visits one crawl's entries of one kind."""

    options: Options

    @abstractmethod
    async def take_step(self, visit: Visit) -> None:
        """Make at most one request and add an `Ending` to the visit's reports, or raise Failure."""

    @abstractmethod
    def give_up(self, visit: Visit, failure: Failure) -> None:
        """Add the `Ending` of an entry that will not be tried again."""

    def most_retries(self, visit: Visit, failure: Failure) -> int:
        return self.options.max_retries

    def first_url(self, lease: Lease) -> str:
        """What to request before any redirect."""
        return lease.url

    def begin(self, lease: Lease) -> Visit:
        return Visit(lease, lease.target or self.first_url(lease), lease.notes.get("attempts", 0))

    async def run(self, visit: Visit) -> None:
        """Take the entry one step on, leaving in `visit.reports` what to commit."""
        lease = visit.lease
        if lease.verdict:
            self.give_up(visit, Failure(lease.verdict.outcome, lease.verdict.reason))
            return
        try:
            await self.take_step(visit)
        except AddressUnreported as found:
            visit.reports.append(AddressFound(lease, origin=site_of(visit.url).origin, address=found.address))
        except Failure as failure:
            if failure.local and not self._is_scrape(lease):
                visit.reports.append(self._pause(lease, failure))
            elif failure.retryable and visit.attempts <= self.most_retries(visit, failure):
                notes = lease.notes | {"attempts": visit.attempts}
                visit.reports.append(
                    Postponed(lease, notes=notes, wait_seconds=self._backoff(visit.attempts))
                )
            else:
                self.give_up(visit, failure)

    def _is_scrape(self, lease: Lease) -> bool:
        """Its caller wants an answer soon, so a fault on our side gets only the usual retries."""
        return lease.drainer == "transient" and self.options.max_depth == 0

    def _pause(self, lease: Lease, failure: Failure) -> FailedLocally:
        longest_backoff = self.options.backoff_max_seconds
        patience = CLUSTER_PATIENCE if lease.drainer == "sink" else _OWN_PATIENCE
        return FailedLocally(
            lease,
            reason=failure.reason,
            longest_pause_seconds=longest_backoff / 4,
            patience_seconds=max(patience * longest_backoff, _LEAST_PATIENCE_SECONDS),
        )

    def _backoff(self, attempts: int) -> float:
        """The pause after this many failed attempts. Jitter only adds to it, up to the maximum."""
        pause = self.options.backoff_base_seconds * 2.0 ** (attempts - 1) * random.uniform(1, 1.25)
        return min(pause, self.options.backoff_max_seconds)
