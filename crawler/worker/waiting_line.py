"""Reports that the frontier has told to wait for leases that were claimed earlier: see lua/lib/order.lua."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from crawler import limits
from crawler.model.leases import Lease
from crawler.model.reports import Ending, Report

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.003, 0.05


@dataclass(slots=True)
class _Line:
    reports: list[Report] = field(default_factory=list)
    moved_at: float = field(default_factory=time.monotonic)
    send_at: float = 0


class WaitingLines:
    """One line for each domain of a crawl. A line is sent as a whole, so one exchange can clear it."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, str], _Line] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def take_due(
        self, batch: Sequence[Report], held: Collection[Lease], *, is_stopping: bool
    ) -> list[Report]:
        """The reports to send after `batch`: those that it may let through, and those whose pause is over."""
        now, due = time.monotonic(), []
        ending = {_key(report) for report in batch if isinstance(report, Ending)}
        for key, line in self._lines.items():
            if key in ending or line.send_at <= now:
                due += [report for report in line.reports if report.lease in held]
                line.reports = []
        for report in due:
            lease = report.lease
            lease.waiting_since = lease.waiting_since or now
            lease.is_overdue = is_stopping or now - lease.waiting_since >= limits.ORDER_WAIT_SECONDS
        return due

    def update(self, waiting: Sequence[Report], accepted: Sequence[Report]) -> None:
        """After an exchange. A line that has not moved is asked about less and less often."""
        now = time.monotonic()
        for key in self._lines.keys() & map(_key, accepted):
            self._lines[key].moved_at = now
        for report in waiting:
            line = self._lines.setdefault(_key(report), _Line())
            line.reports.append(report)
            pause = min(max((now - line.moved_at) / 2, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            line.send_at = now + pause
        self._lines = {key: line for key, line in self._lines.items() if line.reports}

    def seconds_to_next(self) -> float:
        return max(min(line.send_at for line in self._lines.values()) - time.monotonic(), 0.001)


def _key(report: Report) -> tuple[str, str]:
    return report.lease.crawl, report.lease.domain
