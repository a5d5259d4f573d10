"""`map`: a site's URLs, from its sitemaps and links."""

import contextlib
import logging
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from crawler.config import Config
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Record
from crawler.runs.transient import Caller, NoPage, with_changes
from crawler.urls.normalise import key, request_url
from crawler.urls.scope import LinkRules, SeedScope

MAP_PAGES_WITH_SITEMAP = 50
"""How many pages `map` reads for links on a site that has a sitemap, unless max_pages says otherwise."""
log = logging.getLogger("crawler")


class MappedUrl(NamedTuple):
    url: str
    lastmod: str | None


class _Found(NamedTuple):
    url: str
    lastmod: str | None = None
    title: str = ""


async def map_urls(
    caller: Caller,
    config: Config,
    url: str,
    *,
    search: str | None = None,
    limit: int | None = None,
    seconds: float = math.inf,
    on_cut: Callable[[str], None] | None = None,
) -> AsyncGenerator[MappedUrl]:
    """A site's URLs as they are found, each once. `search` keeps those with all its words in URL or title.

    `on_cut` is told why, if `seconds`, the page limit or an outage ends it before the whole site is read.
    """
    until = time.monotonic() + seconds
    config = with_changes(
        config, seeds=[url], seeds_file=None, sitemaps=True, no_store=True, formats=["html"]
    )
    survey = _Survey(config, caller.plugins.link_rules(config))
    words = (search or "").casefold().split()
    listed: set[bytes] = set()
    unlimited = with_changes(config, max_pages=None)  # a crawl near its page limit leaves its sitemaps unread

    def on_end(status: CrawlStatus) -> None:
        if status.incomplete:
            (on_cut or log.warning)(f"the map is incomplete: {status.incomplete_reason}")

    async with contextlib.aclosing(caller.records(unlimited, until=until, on_end=on_end)) as records:
        async for found in survey.read(records, until, on_cut or log.info):
            text, url_hash = f"{unquote(found.url)} {found.title}".casefold(), key(found.url, config.query)
            if url_hash not in listed and all(word in text for word in words):
                listed.add(url_hash)
                yield MappedUrl(found.url, found.lastmod)
                if len(listed) == limit:
                    return


class _Survey:
    """Finds URLs in the records of a crawl of one site."""

    def __init__(self, config: Config, rules: LinkRules) -> None:
        self._query_mode, self._rules = config.query, rules
        self._scope = SeedScope(rules, config.seeds)
        self._page_limit = config.max_pages
        self._pages = 0
        self._has_sitemap = False
        self._seed: Record | None = None
        """Held back until the sitemaps have had the chance to give its lastmod."""
        self._linked: dict[str, None] = {}
        self._requested: set[str] = set()

    async def read(
        self, records: AsyncIterator[Record], until: float, on_cut: Callable[[str], None]
    ) -> AsyncIterator[_Found]:
        """Sitemap entries and fetched pages. If the crawl is cut short, also the links that it left."""
        async for record in records:
            is_sitemap = record.kind == "sitemap"
            if not is_sitemap and self._is_at_limit():  # not sooner: the sitemaps come after the seed
                break
            for found in self._from_sitemap(record) if is_sitemap else self._from_visit(record):
                yield found
        if self._seed and self._seed.kind == "page":
            yield self._found_page(self._seed)
        elif self._seed and not (self._pages or self._has_sitemap):
            raise NoPage(self._seed.data)
        if self._is_at_limit() or time.monotonic() >= until:
            why = "raise `max_pages` to look further" if self._is_at_limit() else "its time ran out"
            on_cut(f"read {self._pages} pages for links, and the map may lack URLs: {why}")
            for url in self._linked:
                if url not in self._requested:
                    yield _Found(url)

    def _is_at_limit(self) -> bool:
        return self._page_limit is not None and self._pages >= self._page_limit

    def _from_sitemap(self, record: Record) -> Iterator[_Found]:
        for entry in record.data["urls"]:
            for url in self._admitted([entry["url"]]):
                self._has_sitemap = True
                self._page_limit = self._page_limit or MAP_PAGES_WITH_SITEMAP
                yield _Found(url, entry["lastmod"])

    def _from_visit(self, record: Record) -> Iterator[_Found]:
        data = record.data
        self._requested.add(record.url)
        if data["depth"] == 0:
            self._scope.add_seed(record.url, data.get("final_url", record.url))
            self._seed = record
        elif self._seed and self._seed.kind == "page":
            yield self._found_page(self._seed)
            self._seed = None
        if record.kind != "page":
            return
        self._pages += 1
        if record is not self._seed:
            yield self._found_page(record)
        if not self._rules.rule_by_place(depth=data["depth"] + 1, nofollow=data.get("nofollow", False)):
            new_links = [url for url in record.outlinks if url not in self._linked]
            self._linked |= dict.fromkeys(self._admitted(new_links))

    def _admitted(self, urls: Iterable[str]) -> list[str]:
        requested = (request_url(url, self._query_mode) for url in urls)
        return [url for url in requested if not self._scope.rule_by_url(url)]

    def _found_page(self, page: Record) -> _Found:
        data = page.data
        return _Found(request_url(data["final_url"], self._query_mode), title=data["title"] or "")
