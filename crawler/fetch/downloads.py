"""What a worker's downloads hold in memory, and the time that they lose through the worker's own doing."""

import asyncio
import itertools
import time
from collections.abc import Callable

from crawler.limits import MIB
from crawler.model.leases import Lease

BUDGET_BYTES = 96 * MIB
"""For bodies, from their first byte until their lease is committed."""
_SMALL_BYTES = 64 * 1024
"""A body is never made to wait before this much of it is in."""
_FINISHERS = 3
"""When half-read bodies have filled the budget, this many go on, so that it empties again."""
_TICK_SECONDS = 0.1
_MOST_EXCUSED_SECONDS = 100
_MEAN_WEIGHT = 0.2
_FIRST_VISITS = 32
"""Until it has seen how large the pages are, a worker asks for no more than this at once."""


class _BusyClock:
    """Adds up the long stretches in which the event loop did not turn, as when it parses a huge page."""

    def __init__(self, is_needed: Callable[[], bool]) -> None:
        self._is_needed = is_needed
        self._total = 0.0
        self._tick_due: float | None = None

    def read(self) -> float:
        now = time.monotonic()
        if self._tick_due is None:
            self._tick_due = now + _TICK_SECONDS
            asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        elif now - self._tick_due > _TICK_SECONDS:
            self._total += now - self._tick_due
            self._tick_due = now
        return self._total

    def _tick(self) -> None:
        self.read()
        self._tick_due = None
        if self._is_needed():
            self.read()


class Downloads:
    """One for each worker. A large body is read only while there is room for it; the server waits."""

    def __init__(self, budget_bytes: int = BUDGET_BYTES) -> None:
        self._budget = budget_bytes
        self._reading: dict[Lease, int] = {}  # oldest first
        self._read: dict[Lease, int] = {}
        self._reading_bytes = self._read_bytes = 0
        self._requests = self._waiters = 0
        self._mean_size = budget_bytes / _FIRST_VISITS
        self._freed = asyncio.Event()
        self._busy = _BusyClock(lambda: self._requests > 0)

    @property
    def held_bytes(self) -> int:
        return self._reading_bytes + self._read_bytes

    def most_visits(self) -> int:
        """How many visits to pages the budget has room for, going by the size of recent bodies."""
        if self._waiters or self._is_full():
            return 0
        return max(int(self._budget / (self._mean_size + 1)), _FINISHERS)

    def release(self, lease: Lease) -> None:
        """The lease's body, and what was made of it, have been let go."""
        self._read_bytes -= self._read.pop(lease, 0)
        self._wake_waiters()

    def _is_full(self) -> bool:
        return self.held_bytes >= self._budget

    def _wake_waiters(self) -> None:
        if self._waiters:
            self._freed.set()
            self._freed.clear()

    def _may_go_on(self, lease: Lease) -> bool:
        if not self._is_full():
            return True
        return self._read_bytes < self._budget // 2 and lease in itertools.islice(self._reading, _FINISHERS)

    def begin(self) -> float:
        """A request starts. Returns `busy_seconds`."""
        self._requests += 1
        return self._busy.read()

    def busy_seconds(self) -> float:
        return self._busy.read()

    def must_wait(self, lease: Lease, size: int) -> bool:
        """Note that `size` bytes of the lease's body are in."""
        if size <= _SMALL_BYTES:
            return False
        self._reading_bytes += size - self._reading.get(lease, 0)
        self._reading[lease] = size
        return not self._may_go_on(lease)

    async def wait_for_room(self, lease: Lease) -> None:
        self._waiters += 1
        try:
            while not self._may_go_on(lease):
                await self._freed.wait()
        finally:
            self._waiters -= 1

    def end(self, lease: Lease, body_size: int) -> None:
        """The request is over. What it gave counts until `release`."""
        self._requests -= 1
        self._reading_bytes -= self._reading.pop(lease, 0)
        if body_size and lease.may_be_large:
            self._mean_size += _MEAN_WEIGHT * (body_size - self._mean_size)
        if body_size > _SMALL_BYTES:
            self._read[lease] = body_size
            self._read_bytes += body_size
        self._wake_waiters()


class Download:
    """One request's use of the worker's `Downloads`. Call `end` when it is over."""

    __slots__ = ("_busy_before", "_downloads", "_excused_busy", "_lease")

    def __init__(self, downloads: Downloads, lease: Lease) -> None:
        self._downloads, self._lease = downloads, lease
        self._busy_before, self._excused_busy = downloads.begin(), 0.0

    def must_wait(self, size: int) -> bool:
        return self._downloads.must_wait(self._lease, size)

    async def wait_for_room(self) -> None:
        """The lease is renewed for as long as this takes."""
        lease, started = self._lease, time.monotonic()
        deadline, lease.deadline = lease.deadline, float("inf")
        busy_before = self._downloads.busy_seconds()
        try:
            await self._downloads.wait_for_room(lease)
        finally:
            lease.deadline = deadline + time.monotonic() - started
            self._busy_before += self._downloads.busy_seconds() - busy_before

    def take_excused_seconds(self) -> float:
        """How long the worker has been too busy to read, since this was last asked."""
        busy = min(self._downloads.busy_seconds() - self._busy_before, _MOST_EXCUSED_SECONDS)
        seconds, self._excused_busy = busy - self._excused_busy, busy
        self._lease.deadline += seconds
        return seconds

    def end(self, body_size: int) -> None:
        self._downloads.end(self._lease, body_size)
