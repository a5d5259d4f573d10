"""Prefetches, and the visits that use their recordings. lua/lib/prefetch.lua says when they are made."""

import contextlib
from dataclasses import dataclass
from typing import Any

from crawler.fetch import cookies
from crawler.fetch.client import Fetched
from crawler.fetch.downloads import Download, Downloads
from crawler.model.leases import Link
from crawler.model.reports import (
    CookiesSet,
    DomainHealth,
    FiltersTried,
    LinksFound,
    OriginGivenUp,
    PaginationFound,
    Postponed,
    Prefetched,
    Redirected,
    Report,
    SessionDoubted,
)
from crawler.visit import recrawl
from crawler.visit.failure import Failure
from crawler.visit.page import PageVisitor
from crawler.visit.recording import NotRecorded, Recording
from crawler.visit.visitor import Visit, Visitor

_ABOUT_THE_SITE = FiltersTried | DomainHealth | OriginGivenUp | CookiesSet | SessionDoubted
"""The reports that a prefetch sends. Those about the page are left to the page's own visit."""
_MOST_LINKS = 1000


def _terms(pages: PageVisitor, visit: Visit) -> list[Any]:
    """A recording is used only under the same options, and for a request that would have been the same."""
    lease = visit.lease
    has_own_cookies = bool(cookies.header(pages.requester.jar.of_chain(lease.notes), visit.url))
    return [lease.version, recrawl.conditions(lease, visit.url), has_own_cookies]


@dataclass(frozen=True, kw_only=True)
class PrefetchVisitor(Visitor):
    """Takes a page's visit as far as its links, and records the answers."""

    pages: PageVisitor

    async def take_step(self, visit: Visit) -> None:
        visit.recording = recording = Recording(_terms(self.pages, visit))
        with contextlib.suppress(Failure):  # the page's own visit will come to the same
            await self.pages.take_step(visit)
        met_wall = any(isinstance(report, SessionDoubted) for report in visit.reports)
        self._end(visit, None if met_wall else recording.pack(self.pages.requester.jar))

    def give_up(self, visit: Visit, failure: Failure) -> None:
        self._end(visit, None)

    def _end(self, visit: Visit, packed: bytes | None) -> None:
        links = [link for report in visit.reports for link in self._links_in(report) if not link.rule]
        visit.reports[:] = [report for report in visit.reports if isinstance(report, _ABOUT_THE_SITE)]
        visit.reports.append(Prefetched(visit.lease, recording=packed, links=links[:_MOST_LINKS]))
        visit.recording = None

    def _links_in(self, report: Report) -> list[Link]:
        if isinstance(report, LinksFound | PaginationFound):
            return list(report.links)
        if isinstance(report, Redirected) and report.target and "sealed_cookies" not in report.notes:
            link = self.pages.links.rules.page_link(report.target, depth=report.lease.depth)
            is_own_hash = (
                link.url_hash == report.url_hash
            )  # the frontier would take it for a page that it has
            return [link._replace(url_hash=b"") if is_own_hash else link]
        return []


@dataclass(frozen=True, kw_only=True)
class ReplayVisitor(Visitor):
    """Visits a page whose lease came with a recording. It has no token, so it sends nothing to the site."""

    pages: PageVisitor
    downloads: Downloads

    async def take_step(self, visit: Visit) -> None:
        lease = visit.lease
        assert lease.recording
        try:
            visit.recording = Recording.unpack(
                lease.recording, _terms(self.pages, visit), self.pages.requester.jar
            )
            self._count_request(visit, visit.recording.answer)
            await self.pages.take_step(visit)
        except NotRecorded:
            visit.reports[:] = [Postponed(lease, notes=lease.notes, wait_seconds=0)]
        finally:
            visit.recording = lease.recording = None
            visit.reports[:] = [
                each for each in visit.reports if not isinstance(each, CookiesSet)
            ]  # old news

    def give_up(self, visit: Visit, failure: Failure) -> None:
        self.pages.give_up(visit, failure)

    def _count_request(self, visit: Visit, answer: Fetched | Failure | None) -> None:
        """The prefetch's request is the visit's attempt, and its body takes room in this worker."""
        visit.attempts += 1
        visit.status = answer.status if answer else None
        if isinstance(answer, Fetched):
            Download(self.downloads, visit.lease).end(len(answer.body))
