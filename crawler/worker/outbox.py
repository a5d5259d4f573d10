"""Reports on their way to the frontier. They go in batches: a round trip costs as much as a small page."""

from collections import deque
from collections.abc import Sequence

from crawler.frontier.client import RedisFrontier
from crawler.model.leases import Lease, Link, Seed
from crawler.model.reports import Ending, LinksFound, LinksSkipped, Report
from crawler.plugins.protocols import Frontier

_BATCH_REPORTS, _BATCH_LINKS = 512, 2000
_SKIPS_A_LINK = 4
"""How many skipped links cost the frontier as much as one that is queued."""


class Outbox:
    """The real `Frontier`, which plug-ins wrap. What is committed waits here for the next exchange."""

    def __init__(self, frontier: RedisFrontier) -> None:
        self._frontier = frontier
        self.reports: deque[Report] = deque()

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        return await self._frontier.add(crawl, seeds)

    def commit(self, lease: Lease, reports: Sequence[Report]) -> None:
        self.reports.extend(reports)

    def commit_through(self, frontier: Frontier, lease: Lease, reports: Sequence[Report]) -> None:
        """Commit by way of a crawl's Frontier plug-ins. If they spoil the reports, raise and send none.

        A batch holds the reports of many crawls, so nothing that could break it may get in.
        """
        if frontier is self:
            self.commit(lease, reports)
            return
        waiting, self.reports = self.reports, deque()
        try:
            frontier.commit(lease, list(reports))
            _check_passed_on(lease, list(self.reports))
            waiting.extend(self.reports)
        finally:
            self.reports = waiting

    def take_batch(self) -> list[Report]:
        batch: list[Report] = []
        links = 0
        while self.reports:
            is_full = links >= _BATCH_LINKS or len(batch) >= _BATCH_REPORTS
            if is_full and _may_cut_between(batch[-1], self.reports[0]):
                break
            report = self.reports.popleft()
            batch.append(report)
            if isinstance(report, LinksFound):
                links += len(report.links)
            elif isinstance(report, LinksSkipped):
                links += len(report.urls) // _SKIPS_A_LINK
        return batch


def _may_cut_between(last: Report, following: Report) -> bool:
    """A page's ending goes with its links, since the frontier judges them by how it ends."""
    return last.lease is not following.lease or isinstance(following, LinksFound)


def _check_passed_on(lease: Lease, reports: Sequence[Report]) -> None:
    if not reports or not isinstance(reports[-1], Ending):
        raise ValueError("a Frontier plug-in must pass on the lease's Ending, as the last report")
    for report in reports:
        if not isinstance(report, Report) or report.lease is not lease:
            raise TypeError("a Frontier plug-in may pass on only reports about the lease that it was given")
        if isinstance(report, LinksFound):
            report.links = list(report.links)
            if not all(isinstance(link, Link) for link in report.links):
                raise TypeError("LinksFound.links may hold only Links")
