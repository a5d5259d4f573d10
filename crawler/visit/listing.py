"""A seed that is a sitemap or a feed: the pages that it lists are queued."""

from dataclasses import dataclass
from functools import partial

from crawler import limits
from crawler.content import readers
from crawler.fetch.client import Allowance, Fetched, Preview
from crawler.model.options import Options
from crawler.model.reports import LinksFound, ListingRead
from crawler.sitefiles import listings
from crawler.urls.normalise import key, request_url
from crawler.visit.failure import Failure
from crawler.visit.links import LinkQueuer
from crawler.visit.reading import BodyReader
from crawler.visit.sitemap import packed_sitemap
from crawler.visit.visitor import Visit


@dataclass(frozen=True, kw_only=True)
class ListingReader:
    options: Options
    reader: BodyReader
    links: LinkQueuer

    def allowance(self, visit: Visit, head: Fetched) -> Allowance:
        """The reader's allowance, unless the response may be a listing."""
        usual, content_type = self.reader.allowance(visit, head), head.headers.get("content-type", "")
        if not (self._applies(visit) and 200 <= head.status < 300) or readers.might_be_web_page(content_type):
            return usual
        if self.options.follow_binary or not listings.might_be_listing(content_type, visit.url):
            return usual
        preview = Preview(listings.START_BYTES, partial(_is_wanted, visit.url, usual))
        return Allowance(max(limits.SITEMAP_BYTES, usual.max_bytes), whole=True, preview=preview)

    def take(self, visit: Visit, fetched: Fetched) -> None:
        """If the body is a listing, queue its URLs. Then raise Failure, unless it is saved as a file."""
        if not (self._applies(visit) and listings.starts_like_listing(fetched.body, visit.url)):
            return
        from crawler.sitefiles.sitemaps import parse_sitemap

        lease, rules = visit.lease, self.links.rules
        sitemap = parse_sitemap(fetched.body, visit.url)
        urls = [url for url, _ in sitemap.urls]
        if lease.target:
            self.links.widen_scope(visit)
        scope_keys = set(map(rules.scope_key, urls))
        visit.reports.append(
            ListingRead(
                lease,
                packed_record=packed_sitemap(
                    self.options, lease.url, sitemap.urls, sitemap.sitemaps, sitemap.error
                ),
                url_hash=key(request_url(visit.url, "keep"), "keep"),
                scope_key=scope_keys.pop() if len(scope_keys) == 1 else "",
            )
        )
        self.links.queue_sitemap_entries(visit, urls)
        for url in sitemap.sitemaps:
            visit.reports.append(LinksFound(lease, [rules.sitemap_link(url, nesting=1, index_url=visit.url)]))
        if not self.options.follow_binary:
            count = len(urls) + len(sitemap.sitemaps)
            fault = f" ({sitemap.error})" if sitemap.error else ""
            raise Failure("listing", f"it is a sitemap or feed of {count} URLs{fault}", status=visit.status)

    def _applies(self, visit: Visit) -> bool:
        """A scrape wants the page itself."""
        lease = visit.lease
        return lease.depth == 0 and not (lease.drainer == "transient" and self.options.max_depth == 0)


def _is_wanted(url: str, usual: Allowance, start: bytes) -> bool:
    if listings.starts_like_listing(start, url):
        return True
    return usual.preview is not None and usual.preview.is_wanted(start)
