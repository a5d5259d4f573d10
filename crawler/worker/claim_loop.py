"""A worker's claim loop: exchange what is done for more to do, in batches."""

import asyncio
import logging
import time
from collections.abc import Collection

from crawler.fetch.downloads import Downloads
from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import OUTAGE
from crawler.model.leases import SUSPECT_LAPSES, Demand, Lease, Receipt
from crawler.model.reports import Ending, LinksFound, LinksSkipped, Report
from crawler.visit.known_links import KnownLinks
from crawler.worker.alarm import Alarm
from crawler.worker.capacity import Capacity
from crawler.worker.outbox import Outbox
from crawler.worker.visiting import VisitRunner
from crawler.worker.waiting_line import WaitingLines

PROCESSING_SECONDS = 120
"""How long a lease is renewed, beyond its request's time-out."""
LINGER_SECONDS = 0.004
"""How long reports wait for others to join their batch."""

_IDLE_SECONDS = 0.2
_NO_WORK_SECONDS = 0.45
"""Between polls while no crawl has work. New work is also announced. See IDLE_MS in lua/exchange.lua."""
_RECONNECT_SECONDS = 0.25
_LEASES_A_CLAIM = 128
log = logging.getLogger("crawler")


class ClaimLoop:
    """Claims leases, starts a visit for each, and sends the visits' reports.

    `only_crawls` names the crawls to serve, and may change while the loop runs. None is all of them.
    """

    def __init__(
        self,
        *,
        frontier: RedisFrontier,
        outbox: Outbox,
        alarm: Alarm,
        visits: VisitRunner,
        downloads: Downloads,
        known_links: KnownLinks,
        concurrency: int,
        only_crawls: Collection[str] | None,
    ) -> None:
        self._frontier, self._outbox, self._alarm = frontier, outbox, alarm
        self._visits, self._known_links, self._only_crawls = visits, known_links, only_crawls
        self._capacity = Capacity(concurrency, downloads)
        self._lines = WaitingLines(on_wait=downloads.release)
        self._running_alone = 0
        self._stopping = self._is_exchanging = False
        self.held: dict[Lease, asyncio.Task[None]] = {}
        """Every lease from its claim to its commit."""
        self.committed = 0

    async def run(self) -> None:
        """Claim until stopped, through any outage of Redis."""
        redis_is_away = False
        while not (self._stopping and redis_is_away):
            try:
                await self._frontier.connect()
                if redis_is_away:
                    log.warning("Redis is back")
                redis_is_away = False
                await self._exchange_until_stopped()
                return
            except OUTAGE as error:
                if not redis_is_away:
                    log.warning("waiting for Redis: %s", error)
                redis_is_away = True
                await self.drop_all()
                await asyncio.sleep(_RECONNECT_SECONDS)

    def stop(self) -> None:
        """Claim nothing more, and return from `run` once what is held has been committed."""
        self._stopping = True
        self._alarm.ring()

    def drop(self, lease: Lease) -> None:
        """Give up a lease that is lost, or let it lapse."""
        self._visits.forget(lease)
        self._lines.forget(lease)
        if task := self.held.pop(lease, None):
            task.cancel()

    async def drop_all(self) -> None:
        """Forget everything. Redis may come back without its last commits, so none of it can be trusted."""
        tasks = list(self.held.values())
        for lease in list(self.held):
            self.drop(lease)
        await asyncio.gather(*tasks, return_exceptions=True)
        self._outbox.reports.clear()
        self._known_links.clear()

    async def _exchange_until_stopped(self) -> None:
        while self.held or not self._stopping:
            if self._stopping and not self._capacity.running:
                self._outbox.reports.extend(self._lines.hand_back_stuck())
            batch, demand = self._outbox.take_batch(), self._demand()
            if self._lines:
                batch += self._lines.due(batch, self.held)
            self._is_exchanging = True
            claim = await self._frontier.exchange(batch, demand)
            self._is_exchanging = False
            self._settle_all(batch, claim.receipts)
            for lease in claim.leases:
                lease.deadline = time.monotonic() + PROCESSING_SECONDS
                self.held[lease] = asyncio.create_task(self._work_on(lease))
            if claim.leases:
                await asyncio.sleep(0)  # let them start, so that they count as running
            more_work_in = max(claim.wait_seconds, LINGER_SECONDS) if demand.wanted else _IDLE_SECONDS
            self._alarm.ring_within(min(more_work_in, _NO_WORK_SECONDS if claim.finished else _IDLE_SECONDS))
            if self._outbox.reports:
                self._send_reports_soon()
            await self._alarm.wait()

    def _demand(self) -> Demand:
        is_behind = len(self._outbox.reports) > _LEASES_A_CLAIM
        large = self._capacity.room_for_large()
        takes_more = large > 0 and not (self._stopping or self._running_alone or is_behind)
        return Demand(
            wanted=min(self._capacity.room(), _LEASES_A_CLAIM) if takes_more else 0,
            failing=self._capacity.room_for_failing(),
            held=self._capacity.running,
            only_crawls=None if self._only_crawls is None else tuple(self._only_crawls),
            declined_versions=self._visits.declined_versions(),
            large=large,
            shares=self._capacity.shares(),
            spare=self._capacity.spare(),
            may_hold=self._lines.has_room(),
        )

    def _settle(self, report: Report, receipt: Receipt) -> None:
        lease = report.lease
        if receipt.lease_lost:
            self.drop(lease)
        elif receipt.duplicate_of:
            self._visits.discard_as_duplicate(lease, receipt.duplicate_of)
        elif isinstance(report, Ending):
            self.held.pop(lease, None)
            self._visits.forget(lease)
            self.committed += 1
        elif isinstance(report, LinksFound) and lease.kind == "page":
            self._known_links.learn(lease, report.links)
        elif isinstance(report, LinksSkipped):
            self._known_links.learn_skipped(lease, report.urls, report.rule)

    def _settle_all(self, batch: list[Report], receipts: list[Receipt]) -> None:
        if self._lines or any(receipt.must_wait for receipt in receipts):
            self._lines.update(batch, receipts, self._outbox.reports)
        for report, receipt in zip(batch, receipts, strict=True):
            if not receipt.must_wait:
                self._settle(report, receipt)
        if self._lines:
            self._alarm.ring_within(self._lines.seconds_to_next())

    def _send_reports_soon(self) -> None:
        """At once if no visit could add to them. An exchange that is under way may bring new visits."""
        is_idle = not (self._capacity.running or self._is_exchanging)
        if is_idle or len(self._outbox.reports) >= _LEASES_A_CLAIM:
            self._alarm.ring()
        else:
            self._alarm.ring_within(LINGER_SECONDS)

    async def _work_on(self, lease: Lease) -> None:
        if lease.lapses >= SUSPECT_LAPSES and not lease.verdict:
            await self._visit_alone(lease)
        else:
            await self._visit(lease)

    async def _visit_alone(self, lease: Lease) -> None:
        """Keep a page that may crash the worker away from others, so that they are not blamed with it.

        A slow site must not idle the worker, so the wait is short at first and grows with each lapse.
        Pages that wait their turn are not waited for: they get no blame, and may be waiting for this one.
        """
        patience_seconds = 8.0 ** (lease.lapses - SUSPECT_LAPSES)
        lease.deadline += 2 * patience_seconds
        self._running_alone += 1
        try:
            start_by = time.monotonic() + patience_seconds
            while len(self.held) - self._lines.waiting() > 1 and time.monotonic() < start_by:
                await asyncio.sleep(0.01)
            visit = asyncio.create_task(self._visit(lease))
            if lease in self.held:
                self.held[lease] = visit
            await asyncio.wait([visit], timeout=patience_seconds)
        finally:
            self._running_alone -= 1

    async def _visit(self, lease: Lease) -> None:
        self._capacity.start(lease)
        try:
            await self._visits.run(lease)
        except Exception:  # not even a discard could be made: let it lapse, for another worker to try
            log.exception("cannot process %s", lease.url)
            self.held.pop(lease, None)
            self._visits.forget(lease)
        finally:
            self._capacity.finish(lease)
            self._send_reports_soon()
