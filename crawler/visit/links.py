"""From a page's links to what the frontier is offered."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from crawler import limits
from crawler.content.document import Document
from crawler.fetch.client import Fetched
from crawler.model.leases import SITEMAP_RANK, Lease, Link
from crawler.model.options import Options
from crawler.model.reports import LinksFound, Report
from crawler.urls.normalise import key, request_url
from crawler.urls.parts import site_of
from crawler.urls.rules import Rules
from crawler.visit.crawl import Crawl

_KNOWN_BYTES = 24 * limits.MIB
_UNKNOWN, _NOT_FOLLOWED = 2000, 1000  # both deeper than any depth
_NOFOLLOW = re.compile(r"(?:^|[\s,;])(?:nofollow|none)(?:$|[\s,;])", re.IGNORECASE)
_AGENT = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.IGNORECASE | re.DOTALL)


class KnownLinks:
    """The links that this worker has already offered, each with the least depth it was offered at.

    It is filled only from accepted commits, and must be cleared whenever Redis may have lost some.
    """

    def __init__(self) -> None:
        self._by_crawl: dict[str, tuple[int, dict[str, int]]] = {}
        self._size = 0

    def clear(self) -> None:
        self._by_crawl.clear()
        self._size = 0

    def of(self, lease: Lease) -> dict[str, int]:
        epoch, known = self._by_crawl.get(lease.version, (-1, {}))
        if lease.epoch > epoch:
            known = {}
            self._by_crawl[lease.version] = lease.epoch, known
            self._size += 500
        return known if lease.epoch >= epoch else {}

    def learn(self, lease: Lease, links: Sequence[Link]) -> None:
        if self._size > _KNOWN_BYTES:
            self.clear()
        known = self.of(lease)
        for link in links:
            if link.rank == SITEMAP_RANK:
                continue
            self._size += 0 if link.url in known else len(link.url) + 120
            known[link.url] = _NOT_FOLLOWED if link.rule in ("nofollow", "link_limit") else link.depth


def is_nofollow(document: Document, fetched: Fetched, ours: Collection[str]) -> bool:
    """By <meta name=robots> or X-Robots-Tag, whether addressed to all crawlers or to this one."""
    directives = document.meta("name", "robots", *ours)
    if "x-robots-tag" in fetched.headers:
        for value in fetched.values(b"x-robots-tag"):
            addressed = _AGENT.match(text := value.decode("latin-1"))
            if not addressed or addressed[1].lower() in ours:
                directives.append(addressed[2] if addressed else text)
    # A directive's own value is not a directive: "max-image-preview: none" allows following.
    return any(_NOFOLLOW.search(re.sub(r":\s*\w+", "", text)) for text in directives)


def make_link(
    url: str, options: Options, rules: Rules, *, depth: int, near: str | None, rule: str = ""
) -> Link:
    """`near` is a scope key that is known to be in scope, which spares the frontier a look-up."""
    site = site_of(url)
    scope_key = site.scope_key(options.scope)
    rule = rules.skip(url) or rule
    link_key = key(url, options.query)
    if rule == "url_length":
        url = url[: limits.URL_LENGTH]
    return Link(url, link_key, site.domain, depth, depth, "" if scope_key == near else scope_key, rule)


def new_links(
    crawl: Crawl, lease: Lease, known: Mapping[str, int], document: Document, *, nofollow: bool
) -> list[Link]:
    """The page's links, less those that the frontier has already had from this worker."""
    options, depth = crawl.options, lease.depth + 1
    bar = _NOT_FOLLOWED if nofollow else depth
    fresh = [url for url in document.outlinks if known.get(url, _UNKNOWN) > bar]
    if not fresh:
        return []
    near = site_of(document.url).scope_key(options.scope)
    rule = "nofollow" if nofollow else "depth" if depth > options.max_depth else ""
    excess = set(document.outlinks[limits.LINKS_PER_PAGE :])
    written, links = [], []
    for as_written in fresh:
        url = request_url(as_written, options.query)
        if known.get(url, _UNKNOWN) > bar:
            why = "link_limit" if as_written in excess else rule
            written.append(as_written)
            links.append(make_link(url, options, crawl.rules, depth=depth, near=near, rule=why))
    return list(_ranked(crawl, document, written, links)) if crawl.strategy else links


def _ranked(crawl: Crawl, document: Document, written: list[str], links: list[Link]) -> Iterable[Link]:
    from crawler.formats.registry import anchor_texts

    assert crawl.strategy
    texts = anchor_texts(document)
    for as_written, link in zip(written, links, strict=True):
        rank = int(crawl.strategy.rank(link.url, texts.get(as_written, ""), link.depth))
        yield link._replace(rank=min(max(rank, 0), limits.MAX_RANK))


def link_reports(lease: Lease, links: Sequence[Link]) -> list[Report]:
    """In chunks, so that a huge page does not block Redis."""
    return [LinksFound(lease, links[at : at + 1000]) for at in range(0, len(links), 1000)]
