"""How much more work a worker has room for."""

import time

from crawler.fetch.downloads import Downloads
from crawler.fetch.sockets import socket_share
from crawler.model.leases import Lease, Share

STALL_SECONDS = 1.5
STALL_FACTOR = 8
"""Requests that have stalled cost little, so they stop counting against the worker's concurrency, up
to this multiple of it. Otherwise a few hundred hanging domains would starve the healthy ones."""


class Capacity:
    """Counts the visits that are under way."""

    def __init__(self, concurrency: int, downloads: Downloads) -> None:
        self._downloads, self._sockets = downloads, socket_share()
        self.concurrency = min(concurrency, self._sockets)
        self._started_at: dict[Lease, float] = {}  # oldest first
        self._failing = self._large = 0
        self._shares: dict[str, Share] = {}

    @property
    def running(self) -> int:
        return len(self._started_at)

    def start(self, lease: Lease) -> None:
        self._started_at[lease] = time.monotonic()
        if lease.failing:
            self._failing += 1
        if lease.may_be_large:
            self._large += 1
        if lease.party:
            self._count_share(lease.party, 1, is_failing=lease.failing)

    def finish(self, lease: Lease) -> None:
        del self._started_at[lease]
        if lease.failing:
            self._failing -= 1
        if lease.may_be_large:
            self._large -= 1
        if lease.party:
            self._count_share(lease.party, -1, is_failing=lease.failing)

    def _count_share(self, party: str, by: int, *, is_failing: bool) -> None:
        _, running, failing = self._shares.pop(party, (party, 0, 0))
        if running + by:
            self._shares[party] = Share(party, running + by, failing + by if is_failing else failing)

    def shares(self) -> tuple[Share, ...]:
        return tuple(self._shares.values())

    def spare(self) -> int:
        """How many more visits could start if all those under way had stalled."""
        return min(STALL_FACTOR * self.concurrency, self._sockets) - self.running

    def room(self) -> int:
        """How many more visits may start."""
        return max(min(self.concurrency + self._stalled() - self.running, self.spare()), 0)

    def room_for_large(self) -> int:
        """How many of those may be for bodies that can be large."""
        most = self._downloads.most_visits()
        return max(most + self._stalled() - self._large, 0) if most else 0

    def _stalled(self) -> int:
        stalled, stalled_before = 0, time.monotonic() - STALL_SECONDS
        for started_at in self._started_at.values():
            if started_at > stalled_before:
                break
            stalled += 1
        return stalled

    def room_for_failing(self) -> int:
        """Domains whose last request failed get half of the concurrency between them."""
        return max(self.concurrency // 2, 1) - self._failing
