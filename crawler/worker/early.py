"""The commits of early leases, which wait until a slow URL of an earlier depth has ended.

The site is asked at its full rate meanwhile, and the frontier still sees each depth end before the next.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from crawler.frontier.connection import OUTAGE
from crawler.limits import MIB
from crawler.model.leases import Lease
from crawler.model.reports import Discarded, DomainHealth, PageFetched, Redirected, Report, SlotReleased

_MOST_LEASES, _MOST_BYTES = 256, 64 * MIB
_POLL_SECONDS = 0.25


class _Waiting(NamedTuple):
    size: int
    commit: Callable[[], None]
    hand_back: Callable[[], None]


class EarlyCommits:
    """`ask_turns` says of each lease whether it may be committed now, later or never."""

    def __init__(
        self,
        ask_turns: Callable[[Sequence[Lease]], Awaitable[list[str]]],
        report_now: Callable[[Report], None],
        on_commit: Callable[[], None],
    ) -> None:
        self._ask_turns, self._report_now, self._on_commit = ask_turns, report_now, on_commit
        self._waiting: dict[Lease, _Waiting] = {}
        self._bytes = 0
        self._has_any = asyncio.Event()

    def room(self) -> int:
        return max(_MOST_LEASES - len(self._waiting), 0) if self._bytes < _MOST_BYTES else 0

    @staticmethod
    def must_wait(lease: Lease, reports: Sequence[Report]) -> bool:
        """An entry that is only put back has no bearing on depths."""
        return lease.is_early and isinstance(reports[-1], PageFetched | Discarded | Redirected)

    def hold(
        self, lease: Lease, reports: list[Report], commit: Callable[[], None], hand_back: Callable[[], None]
    ) -> None:
        """What concerns the domain is taken out of `reports` and sent at once."""
        for report in [each for each in reports if isinstance(each, DomainHealth)]:
            reports.remove(report)
            self._report_now(report)
        self._report_now(SlotReleased(lease))
        size = len(getattr(reports[-1], "packed_record", b""))
        self._waiting[lease] = _Waiting(size, commit, hand_back)
        self._bytes += size
        self._has_any.set()

    def forget(self, lease: Lease) -> None:
        if waiting := self._waiting.pop(lease, None):
            self._bytes -= waiting.size

    async def run(self) -> None:
        """Until cancelled."""
        while await self._has_any.wait():
            await asyncio.sleep(_POLL_SECONDS)
            with contextlib.suppress(*OUTAGE):  # the claim loop drops every lease
                await self._commit_those_in_turn()
            if not self._waiting:
                self._has_any.clear()

    async def _commit_those_in_turn(self) -> None:
        leases = list(self._waiting)
        for lease, turn in zip(leases, await self._ask_turns(leases), strict=True):
            if turn == "later":
                lease.deadline += 2 * _POLL_SECONDS
            elif waiting := self._waiting.get(lease):
                self.forget(lease)
                (waiting.commit if turn == "now" else waiting.hand_back)()
                self._on_commit()
