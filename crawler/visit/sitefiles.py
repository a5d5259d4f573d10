"""Entries that are not pages: robots.txt, probes of a silent site, and sitemaps."""

import logging

from crawler import limits
from crawler.fetch.client import UNWANTED_BODY, Fetched
from crawler.model import reports
from crawler.model.leases import SITEMAP_RANK, Lease, Link, Verdict
from crawler.model.records import Record, line
from crawler.sitefiles.robots import Robots
from crawler.urls.normalise import key, request_url, resolve
from crawler.urls.parts import site_of
from crawler.visit.base import Failure, Visit, is_retryable, status_failure
from crawler.visit.crawl import Crawl
from crawler.visit.links import link_reports, make_link

_EXTRA_PROBES = 4
_NO_RULES = b""
log = logging.getLogger("crawler")


async def named_sitemaps(visit: Visit) -> list[str]:
    """The sitemaps in the robots.txt of the origin that is being visited."""
    origin = site_of(visit.url).origin
    robots = await visit.crawl.robots(visit.lease, origin)
    return [url for name in (robots.sitemaps if robots else ()) if (url := resolve(name, origin))]


def sitemap_link(url: str, *, nesting: int, scope_key: str = "") -> Link:
    url = request_url(url, "keep")
    rule = "url_length" if len(url) > limits.URL_LENGTH else ""
    return Link(url, key(url, "keep"), site_of(url).domain, nesting, SITEMAP_RANK, scope_key, rule)


class _OriginVisit(Visit):
    """Asks an origin something while its URLs wait. If it never answers, they are discarded together."""

    def __init__(self, crawl: Crawl, lease: Lease, path: str = "/robots.txt") -> None:
        super().__init__(crawl, lease)
        self.url = lease.target or lease.url + path

    def end(self, rules: bytes | None = None, delay: float = 0) -> None:
        self.reports.append(
            reports.OriginChecked(
                self.lease,
                domain=site_of(self.lease.url + "/").domain,
                robots_txt=rules,
                crawl_delay_seconds=delay,
            )
        )

    def condemn(self, failure: Failure) -> None:
        self.reports.append(
            reports.OriginGivenUp(
                self.lease, origin=self.lease.url, verdict=Verdict(failure.outcome, failure.reason)
            )
        )
        self.end()


class RobotsVisit(_OriginVisit):
    """RFC 9309, section 2.3.1."""

    async def step(self) -> None:
        fetched = await self.request(
            lambda head: (limits.ROBOTS_BYTES, False) if head.status < 300 else UNWANTED_BODY
        )
        if fetched.location is not None:
            try:
                self.hop(self.redirect_target(fetched, limits.ROBOTS_REDIRECTS), fetched)
            except Failure as failure:
                log.warning("%s/robots.txt counts as absent: %s", self.lease.url, failure.reason)
                self.end(_NO_RULES)
        elif is_retryable(fetched.status):
            raise status_failure(fetched)
        elif fetched.status >= 300 or not fetched.body.strip():
            self.end(_NO_RULES)
        else:
            if len(fetched.body) >= limits.ROBOTS_BYTES:
                log.warning("%s is read only as far as %d KiB", self.url, limits.ROBOTS_BYTES // 1024)
            delay = 0 if self.options.ignore_robots else Robots(fetched.body, self.options.user_agents).delay
            self.end(fetched.body, delay)

    def give_up(self, failure: Failure) -> None:
        if self.options.ignore_robots:  # it was read only for its sitemaps
            self.end(_NO_RULES)
        elif (failure.unreached or failure.outcome == "private_address") and not self.lease.target:
            self.condemn(failure)  # nothing to do with robots.txt: the site itself is out of reach
        else:
            self.condemn(Failure("robots_unreachable", f"robots.txt cannot be read: {failure.reason}"))


class ProbeVisit(_OriginVisit):
    """After several failures in a row, finds out whether the site is there without spending its URLs."""

    def __init__(self, crawl: Crawl, lease: Lease) -> None:
        super().__init__(crawl, lease, "/" if crawl.options.ignore_robots else "/robots.txt")

    @property
    def max_retries(self) -> int:
        return self.options.max_retries + _EXTRA_PROBES

    async def step(self) -> None:
        fetched = await self.request(lambda head: UNWANTED_BODY, {"cache-control": "no-store, no-cache"})
        if fetched.status in (502, 503, 504):
            raise status_failure(fetched)
        self.end()

    def give_up(self, failure: Failure) -> None:
        reason = f"the site stopped answering and failed {self.attempts} probes: {failure.reason}"
        self.condemn(Failure(failure.outcome, reason))


class SitemapVisit(Visit):
    async def step(self) -> None:
        from crawler.sitefiles.sitemaps import parse_sitemap

        await self.obey_robots()
        fetched = await self.request(self._allowance)
        if fetched.location is not None:
            target = self.redirect_target(fetched, limits.REDIRECTS)
            if target not in (self.url, self.lease.url) and target in await named_sitemaps(self):
                self._end([], [target], None)  # it has an entry of its own, and is to be read once
            else:
                self.hop(target, fetched)
        elif fetched.status >= 300:
            raise status_failure(fetched)
        else:
            sitemap = parse_sitemap(fetched.body, self.url)
            self._end(sitemap.urls, sitemap.sitemaps, sitemap.error)

    @staticmethod
    def _allowance(fetched: Fetched) -> tuple[int, bool]:
        return (limits.SITEMAP_BYTES, True) if fetched.status < 300 else UNWANTED_BODY

    def give_up(self, failure: Failure) -> None:
        self._end([], [], f"{failure.outcome}: {failure.reason}")

    def _end(self, urls: list[tuple[str, str | None]], children: list[str], error: str | None) -> None:
        options, lease = self.options, self.lease
        links = [
            make_link(request_url(url, options.query), options, self.crawl.rules, depth=1, near=None)
            for url, _ in urls
        ]
        if children and lease.depth >= limits.SITEMAP_NESTING:
            error = f"its sitemaps are nested more than {limits.SITEMAP_NESTING} deep"
        else:
            host = site_of(self.url).host
            for child in children:  # robots.txt may name a sitemap anywhere, but an index may not
                site = site_of(child)
                scope_key = "" if site.host == host else site.scope_key(options.scope)
                links.append(sitemap_link(child, nesting=lease.depth + 1, scope_key=scope_key))
        listed = [{"url": url, "lastmod": lastmod} for url, lastmod in urls]
        entry = line({"url": lease.url, "urls": listed, "sitemaps": children, "error": error})
        self.reports += link_reports(lease, links)
        self.reports.append(
            reports.SitemapRead(lease, Record("sitemap", lease.url, {"sitemaps": entry}).pack())
        )
