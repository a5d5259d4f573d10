"""A worker's pull loop: exchange what is done for more to do, in batches."""

import asyncio
import logging
import time
from collections import deque

from redis import RedisError

from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import OUTAGE
from crawler.model import reports
from crawler.model.leases import SUSPECT_LAPSES, Claim, Demand, Lease
from crawler.model.reports import Report
from crawler.visit.base import Failure, Visit
from crawler.visit.crawl import Crawls, LeaseLapsed, Services
from crawler.visit.links import KnownLinks
from crawler.visit.page import PageVisit
from crawler.visit.sitefiles import ProbeVisit, RobotsVisit, SitemapVisit

PROCESSING_SECONDS = 120
"""How long a lease is renewed, beyond its request's time-out."""
STALL_SECONDS = 1.5
STALL_FACTOR = 8
"""Requests that have stalled cost little, so they stop counting against the worker's concurrency, up
to this multiple of it. Otherwise a few hundred hanging domains would starve the healthy ones."""

_IDLE_SECONDS = 0.2
_LINGER_SECONDS = 0.004  # for a batch to gather: a round trip costs as much CPU as a small page
_BATCH_LEASES, _BATCH_LINKS = 128, 2000
_CHORES = {"robots": RobotsVisit, "probe": ProbeVisit, "sitemap": SitemapVisit}
log = logging.getLogger("crawler")


class ClaimLoop:
    def __init__(self, frontier: RedisFrontier, services: Services, concurrency: int) -> None:
        self._redis_frontier = frontier
        self.frontier = services.parts.wrap(frontier)
        self.concurrency = concurrency
        self.held: dict[Lease, asyncio.Task[None]] = {}
        """Every lease from its claim to its commit."""
        self.committed = 0
        self._crawls, self._known = Crawls(services), KnownLinks()
        self._running: dict[Lease, float] = {}  # by when they started
        self._failing = 0
        self._outbox: deque[tuple[Report, Visit | None]] = deque()
        self._alone = 0
        self._stopping = False
        self._woken = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0
        services.tell = self._tell

    async def run(self) -> None:
        """Pull until stopped, through any outage of Redis."""
        away = False
        while not (self._stopping and away):
            try:
                await self._redis_frontier.connect()
                if away:
                    log.warning("Redis is back")
                away = False
                await self._pull()
                return
            except OUTAGE as error:
                if not away:
                    log.warning("waiting for Redis: %s", error)
                away = True
                await self.drop_all()
                await asyncio.sleep(0.25)

    def stop(self) -> None:
        """Claim nothing more, and return from `run` once what is held has been committed."""
        self._stopping = True
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def drop_all(self) -> None:
        """Forget everything. Redis may come back without its last commits, so none of it can be trusted."""
        tasks = list(self.held.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.held.clear()
        self._outbox.clear()
        self._known.clear()

    def forget(self, lease: Lease) -> None:
        """Give up a lease that is lost, or let it lapse."""
        if task := self.held.pop(lease, None):
            task.cancel()

    async def _pull(self) -> None:
        while self.held or not self._stopping:
            self._woken.clear()
            batch, demand = self._take_batch(), self._demand()
            claim = await self.frontier.exchange([report for report, _ in batch], demand)
            self._settle(batch, claim)
            for lease in claim.leases:
                lease.deadline = time.monotonic() + PROCESSING_SECONDS
                self.held[lease] = asyncio.create_task(self._work(lease))
            if claim.leases and self._woken.is_set():
                await asyncio.sleep(0)  # let them start, so that the next demand counts them
            due = max(claim.wait_seconds, _LINGER_SECONDS) if demand.wanted else _IDLE_SECONDS
            self._wake_within(min(due, _IDLE_SECONDS))
            if self._outbox:
                self._wake_for_outbox()
            await self._woken.wait()
            self._cancel_timer()

    def _take_batch(self) -> list[tuple[Report, Visit | None]]:
        batch: list[tuple[Report, Visit | None]] = []
        links = 0
        while self._outbox and links < _BATCH_LINKS and len(batch) < 4 * _BATCH_LEASES:
            batch.append(self._outbox.popleft())
            links += len(getattr(batch[-1][0], "links", ()))
        return batch

    def _demand(self) -> Demand:
        running = len(self._running)
        if self._stopping or self._alone or len(self._outbox) > _BATCH_LEASES:
            return Demand(0, 0, running)
        stalled, before = 0, time.monotonic() - STALL_SECONDS
        for started in self._running.values():
            if started > before:
                break
            stalled += 1
        room = min(self.concurrency - running + stalled, STALL_FACTOR * self.concurrency - running)
        return Demand(
            max(min(room, _BATCH_LEASES), 0), max(self.concurrency // 2, 1) - self._failing, running
        )

    def _settle(self, batch: list[tuple[Report, Visit | None]], claim: Claim) -> None:
        for (report, visit), answer in zip(batch, claim.receipts, strict=True):
            if answer.lease_lost:
                self.forget(report.lease)
            elif answer.duplicate_of and isinstance(visit, PageVisit):
                visit.is_duplicate_of(answer.duplicate_of)
                self._outbox.extend((each, visit) for each in visit.reports)
            elif isinstance(report, reports.Ending):
                self.held.pop(report.lease, None)
                self.committed += 1
            elif isinstance(report, reports.LinksFound) and report.lease.kind == "page":
                self._known.learn(report.lease, report.links)

    def _tell(self, report: Report) -> None:
        self._outbox.append((report, None))
        self._wake_within(_LINGER_SECONDS / 2)

    def _wake_for_outbox(self) -> None:
        if not self._running or len(self._outbox) >= _BATCH_LEASES:
            self.wake()
        else:
            self._wake_within(_LINGER_SECONDS)

    def _wake_within(self, seconds: float) -> None:
        at = time.monotonic() + seconds
        if not self._timer or at < self._timer_at:
            self._cancel_timer()
            self._timer, self._timer_at = asyncio.get_running_loop().call_later(seconds, self.wake), at

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    async def _work(self, lease: Lease) -> None:
        if lease.lapses >= SUSPECT_LAPSES and not lease.verdict:
            await self._work_alone(lease)
        else:
            await self._visit(lease)

    async def _work_alone(self, lease: Lease) -> None:
        """Keep a page that may crash the worker away from others, so that they are not blamed with it.

        A slow site must not idle the worker, so the wait is short at first and grows with each lapse.
        """
        patience = 8.0 ** (lease.lapses - SUSPECT_LAPSES)
        lease.deadline += 2 * patience
        self._alone += 1
        try:
            until = time.monotonic() + patience
            while len(self.held) > 1 and time.monotonic() < until:
                await asyncio.sleep(0.01)
            visit = asyncio.create_task(self._visit(lease))
            if lease in self.held:
                self.held[lease] = visit
            await asyncio.wait([visit], timeout=patience)
        finally:
            self._alone -= 1

    async def _visit(self, lease: Lease) -> None:
        self._running[lease] = time.monotonic()
        self._failing += lease.failing
        try:
            visit = await self._begin(lease)
            try:
                await visit.run()
            except (LeaseLapsed, RedisError):
                raise
            except Exception as error:
                log.warning(
                    "cannot process %s: %r", lease.url, error, exc_info=log.isEnabledFor(logging.DEBUG)
                )
                visit.give_up(
                    Failure("processing_error", f"{type(error).__name__}: {ascii(str(error))[1:-1]:.300}")
                )
            self._outbox.extend((report, visit) for report in visit.reports)
        except (LeaseLapsed, *OUTAGE):
            self._outbox.append((reports.Postponed(lease, notes=lease.notes, wait_seconds=0.25), None))
        except Exception:  # not even a discard could be made: let it lapse, for another worker to try
            log.exception("cannot process %s", lease.url)
            self.held.pop(lease, None)
        finally:
            del self._running[lease]
            self._failing -= lease.failing
            self._wake_for_outbox()

    async def _begin(self, lease: Lease) -> Visit:
        crawl = await self._crawls.of(lease)
        return (
            PageVisit(crawl, lease, self._known)
            if lease.kind == "page"
            else _CHORES[lease.kind](crawl, lease)
        )
