"""Reports that the frontier has told to wait for the entries before theirs: see lua/lib/turn.lua."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from crawler.limits import MIB
from crawler.model.leases import Lease, Receipt
from crawler.model.reports import Ending, LinksFound, Postponed, Report

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.003, 0.2
_STILL_SECONDS, _STUCK_SECONDS = 0.05, 1
_LEASES_A_TRY = 16
_SHOW_AGAIN_SECONDS = 2
"""A page that has waited this long is sent once more, so that its links can be requested ahead."""
_MOST_BYTES = 64 * MIB
_BYTES_A_LEASE, _BYTES_A_LINK = 16_000, 400


@dataclass(slots=True)
class _Line:
    reports: dict[Lease, list[Report]] = field(default_factory=dict)
    leases_by_url: dict[str | None, Lease] = field(default_factory=dict)
    to_show_again: deque[tuple[float, Lease]] = field(default_factory=deque)
    awaited: str | None = None
    moved_at: float = field(default_factory=time.monotonic)
    send_at: float = 0

    def front(self, claimed: Iterable[Lease], count: int) -> list[Lease]:
        """The leases that are likely to go next: any whose turn it is, and those that were claimed first."""
        if len(self.reports) <= count:
            return list(self.reports)
        leases = list(islice((lease for lease in claimed if lease in self.reports), count))
        in_turn = self.leases_by_url.get(self.awaited)
        return [in_turn, *leases] if in_turn and in_turn not in leases else leases

    def take_long_waiting(self, now: float) -> list[Lease]:
        leases: list[Lease] = []
        while self.to_show_again and self.to_show_again[0][0] <= now and len(leases) < _LEASES_A_TRY:
            leases.append(self.to_show_again.popleft()[1])
        return [lease for lease in leases if lease in self.reports]


class WaitingLines:
    """One line for each domain of a crawl. `on_wait` is called when a lease joins one."""

    def __init__(self, on_wait: Callable[[Lease], None]) -> None:
        self._on_wait = on_wait
        self._lines: dict[tuple[str, str], _Line] = {}
        self._bytes = 0

    def __bool__(self) -> bool:
        return bool(self._lines)

    def waiting(self) -> int:
        """How many leases are in the lines."""
        return sum(len(line.reports) for line in self._lines.values())

    def has_room(self) -> bool:
        return self._bytes < _MOST_BYTES

    def due(self, batch: Sequence[Report], claimed: Iterable[Lease]) -> list[Report]:
        """The reports to send after `batch`: those that it may let through, and those whose pause is over.

        `claimed` is the worker's leases, oldest first.
        """
        now, due = time.monotonic(), []
        ending = {(report.lease.crawl, report.lease.url) for report in batch if isinstance(report, Ending)}
        for (crawl, _), line in self._lines.items():
            may_move = (crawl, line.awaited) in ending or line.awaited in line.leases_by_url
            if may_move or line.send_at <= now:
                is_still = not may_move and now - line.moved_at > _STILL_SECONDS
                leases = line.front(claimed, 1 if is_still else _LEASES_A_TRY) + line.take_long_waiting(now)
                for lease in dict.fromkeys(leases):
                    due += line.reports[lease]
        return due

    def update(self, batch: Sequence[Report], receipts: Sequence[Receipt], unsent: deque[Report]) -> None:
        """After an exchange. A line that has not moved is asked about less and less often."""
        now = time.monotonic()
        refused: dict[Lease, list[Report]] = {}
        awaited: dict[tuple[str, str], str | None] = {}
        for report, receipt in zip(batch, receipts, strict=True):
            lease = report.lease
            if receipt.must_wait:
                refused.setdefault(lease, []).append(report)
                awaited[_key(lease)] = receipt.awaited
            elif (line := self._lines.get(_key(lease))) and (
                lease in line.reports or lease.url == line.awaited
            ):
                line.moved_at = line.send_at = now
                self.forget(lease)
        # A batch may have cut a huge page's reports in two, and the rest must not overtake.
        while unsent and unsent[0].lease in refused:
            refused[unsent[0].lease].append(unsent.popleft())
        for lease, reports in refused.items():
            self._add(lease, reports)
        for key, url in awaited.items():
            line = self._lines[key]
            if url != line.awaited:
                line.awaited, line.moved_at = url, now
            pause = min(max((now - line.moved_at) / 2, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            line.send_at = now + pause

    def _add(self, lease: Lease, reports: list[Report]) -> None:
        line = self._lines.setdefault(_key(lease), _Line())
        if lease in line.reports:
            return
        line.reports[lease], line.leases_by_url[lease.url] = reports, lease
        line.to_show_again.append((time.monotonic() + _SHOW_AGAIN_SECONDS, lease))
        self._bytes += _size_of(reports)
        lease.deadline = math.inf  # the wait is not its own work
        self._on_wait(lease)

    def forget(self, lease: Lease) -> None:
        line = self._lines.get(_key(lease))
        if line and lease in line.reports:
            self._bytes -= _size_of(line.reports.pop(lease))
            line.leases_by_url.pop(lease.url, None)
            if not line.reports:
                del self._lines[_key(lease)]

    def hand_back_stuck(self) -> list[Report]:
        """For a worker that is stopping: the reports that give up the leases of lines that no longer move."""
        since = time.monotonic() - _STUCK_SECONDS
        stuck = [lease for line in self._lines.values() if line.moved_at < since for lease in line.reports]
        for lease in stuck:
            self.forget(lease)
        return [Postponed(lease, notes=lease.notes, wait_seconds=0) for lease in stuck]

    def seconds_to_next(self) -> float:
        return max(min(line.send_at for line in self._lines.values()) - time.monotonic(), 0.001)


def _key(lease: Lease) -> tuple[str, str]:
    return lease.crawl, lease.domain


def _size_of(reports: Sequence[Report]) -> int:
    links = sum(len(report.links) for report in reports if isinstance(report, LinksFound))
    return _BYTES_A_LEASE + links * _BYTES_A_LINK + len(getattr(reports[-1], "packed_record", b""))
