"""Running one visit so that whatever goes wrong in it costs only its own page, or its own crawl."""

import contextlib
import logging
from collections.abc import Awaitable, Callable

from redis import RedisError

from crawler.errors import NoSuchCrawl
from crawler.fetch.downloads import Downloads
from crawler.frontier.connection import OUTAGE
from crawler.model.leases import Lease
from crawler.model.reports import Postponed
from crawler.visit.failure import LeaseLapsed, processing_failure
from crawler.visit.visitor import Visit
from crawler.worker.crawls import CrawlDeclined, ServedCrawl, ServedCrawls
from crawler.worker.outbox import Outbox

_HAND_BACK_SECONDS = 0.25
log = logging.getLogger("crawler")


class VisitRunner:
    """`fail_crawl` is given a crawl's name, and the cause for which it is to end as `failed`."""

    def __init__(
        self,
        crawls: ServedCrawls,
        outbox: Outbox,
        fail_crawl: Callable[[str, str], Awaitable[object]],
        downloads: Downloads,
    ) -> None:
        self._crawls, self._outbox, self._fail_crawl = crawls, outbox, fail_crawl
        self._downloads = downloads
        self._uncommitted: dict[Lease, tuple[ServedCrawl, Visit]] = {}

    def declined_versions(self) -> tuple[str, ...]:
        return self._crawls.declined_versions()

    async def run(self, lease: Lease) -> None:
        """Visit the lease's entry, and put the reports in the outbox."""
        try:
            await self._visit(await self._crawls.of(lease), lease)
        except (LeaseLapsed, CrawlDeclined, NoSuchCrawl, *OUTAGE):
            self._hand_back(lease)
        except RedisError as error:  # not an outage, so the crawl's own keys are at fault
            with contextlib.suppress(NoSuchCrawl, *OUTAGE):
                await self._fail_crawl(lease.crawl, str(error))
            self._hand_back(lease)

    def discard_as_duplicate(self, lease: Lease, original_url: str) -> None:
        """The frontier refused the lease's page, and left the lease open for its discard."""
        if lease in self._uncommitted:
            crawl, visit = self._uncommitted[lease]
            visit.reports.clear()
            crawl.pages.discard_as_duplicate(visit, original_url)
            self._commit(crawl, visit)

    def forget(self, lease: Lease) -> None:
        self._uncommitted.pop(lease, None)
        self._downloads.release(lease)

    async def _visit(self, crawl: ServedCrawl, lease: Lease) -> None:
        visitor = crawl.replays if lease.recording else crawl.visitors[lease.kind]
        visit = visitor.begin(lease)
        try:
            await visitor.run(visit)
        except (LeaseLapsed, RedisError):
            raise
        except Exception as error:
            self._give_up(crawl, visit, error)
        self._uncommitted[lease] = crawl, visit
        self._commit(crawl, visit)

    def _commit(self, crawl: ServedCrawl, visit: Visit) -> None:
        try:
            self._outbox.commit_through(crawl.frontier, visit.lease, visit.reports)
        except Exception as error:  # from a Frontier plug-in, so the discard goes past it
            visit.reports.clear()
            self._give_up(crawl, visit, error)
            self._outbox.commit(visit.lease, visit.reports)

    @staticmethod
    def _give_up(crawl: ServedCrawl, visit: Visit, error: Exception) -> None:
        lease = visit.lease
        log.warning("cannot process %s: %r", lease.url, error, exc_info=log.isEnabledFor(logging.DEBUG))
        crawl.visitors[lease.kind].give_up(visit, processing_failure(error))

    def _hand_back(self, lease: Lease) -> None:
        self._outbox.commit(lease, [Postponed(lease, notes=lease.notes, wait_seconds=_HAND_BACK_SECONDS)])
