"""Visiting a sitemap: its URLs are queued, and its entries recorded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from crawler import limits
from crawler.errors import printable
from crawler.fetch.client import UNWANTED_BODY, Allowance, Fetched
from crawler.model.options import Options
from crawler.model.records import Record, line
from crawler.model.reports import SitemapRead
from crawler.visit import redirects
from crawler.visit.failure import Failure, status_failure
from crawler.visit.links import LinkQueuer
from crawler.visit.request import Requester
from crawler.visit.robots_rules import RobotsRules
from crawler.visit.visitor import Visit, Visitor

log = logging.getLogger("crawler")


def packed_sitemap(
    options: Options,
    url: str,
    entries: Sequence[tuple[str, str | None]],
    children: Sequence[str],
    error: str | None,
) -> bytes:
    """A sitemap's record. It is empty without `sitemaps`, since the crawl then has no file for it."""
    if not options.sitemaps:
        if error:
            log.warning("the sitemap %s was not read whole: %s", printable(url), printable(error))
        return b""
    listed = [{"url": page_url, "lastmod": lastmod} for page_url, lastmod in entries]
    fields = {"url": url, "urls": listed, "sitemaps": children, "error": error}
    return Record("sitemap", url, {"sitemaps": line(fields)}).pack()


@dataclass(frozen=True, kw_only=True)
class SitemapVisitor(Visitor):
    requester: Requester
    robots: RobotsRules
    links: LinkQueuer

    async def take_step(self, visit: Visit) -> None:
        from crawler.sitefiles.sitemaps import parse_sitemap

        await self.robots.obey(visit)
        fetched = await self.requester.request(visit, self._allowance)
        if fetched.location is not None:
            await self._follow_redirect(visit, fetched)
        elif fetched.status >= 300:
            raise status_failure(fetched)
        else:
            sitemap = parse_sitemap(fetched.body, visit.url)
            self._end(visit, entries=sitemap.urls, children=sitemap.sitemaps, error=sitemap.error)

    def give_up(self, visit: Visit, failure: Failure) -> None:
        self._end(visit, error=f"{failure.outcome}: {failure.reason}")

    @staticmethod
    def _allowance(fetched: Fetched) -> Allowance:
        return Allowance(limits.SITEMAP_BYTES, whole=True) if fetched.status < 300 else UNWANTED_BODY

    async def _follow_redirect(self, visit: Visit, fetched: Fetched) -> None:
        target = redirects.next_hop(visit, fetched, limits.REDIRECTS)
        if target not in (visit.url, visit.lease.url) and target in await self.robots.sitemaps(visit):
            self._end(visit, children=[target])  # it has an entry of its own, and is to be read once
        else:
            redirects.follow(visit, fetched, target, self.requester.jar)

    def _end(
        self,
        visit: Visit,
        *,
        entries: Sequence[tuple[str, str | None]] = (),
        children: Sequence[str] = (),
        error: str | None = None,
    ) -> None:
        """`entries` are pages with their lastmod, and `children` the sitemaps that an index lists."""
        lease = visit.lease
        self.links.queue_sitemap_entries(visit, [url for url, _ in entries])
        if children and lease.depth >= limits.SITEMAP_NESTING:
            error = f"its sitemaps are nested more than {limits.SITEMAP_NESTING} deep"
        else:
            self.links.queue_sitemaps(visit, children)
        record = packed_sitemap(self.options, lease.url, entries, children, error)
        visit.reports.append(SitemapRead(lease, record))
