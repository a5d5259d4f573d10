"""`scrape` and `map`: small crawls whose records go straight to the caller and are then deleted."""

import contextlib
import logging
import math
import secrets
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.results import Results
from crawler.frontier.status import crawl_status
from crawler.model.records import Page, Record
from crawler.runs.seeding import Seeding
from crawler.urls.normalise import key, request_url
from crawler.urls.parts import site_of
from crawler.urls.rules import Rules

MAP_PAGES_WITH_SITEMAP = 50
"""How many pages `map` reads for links on a site that has a sitemap, unless max_pages says otherwise."""
log = logging.getLogger("crawler")


class OutOfCredits(CrawlerError):
    """The API key that pays for the crawl has no credits left."""


class NoPage(CrawlerError):
    """The URL gave no page. `discard` is its line as discarded.jsonl would have it."""

    def __init__(self, discard: dict[str, Any]) -> None:
        super().__init__(f"{discard['url']} gave no page: {discard['reason']} ({discard['outcome']})")
        self.discard = discard


class MappedUrl(NamedTuple):
    url: str
    lastmod: str | None


async def records(
    server: RedisClient,
    config: Config,
    *,
    trust: bool = True,
    account: str | None = None,
    until: float = math.inf,
) -> AsyncGenerator[Record]:
    """Crawl on whatever workers `server` has, until that monotonic time. Closing the generator cancels it."""
    name, seeding = "once-" + secrets.token_hex(8), Seeding(config, trust=trust)
    channel = await server.channel()
    try:
        crawl, _ = await seeding.configure(server, name, drainer="transient", account=account)
        await seeding.add(server, crawl)
        results = await Results.attach(channel, name)
        while time.monotonic() < until and not await results.drained():
            entries = await results.read(100, 0.1)
            for _, packed in entries:
                yield Record.unpack(packed)
            if entries:
                await results.commit(b"", entries[-1][0], sum(len(packed) for _, packed in entries))
        if (await crawl_status(server, name, domains=0)).status == "out_of_credits":
            raise OutOfCredits("this key has no credits left: top it up with `crawler keys add-credits`")
    finally:
        await channel.aclose()
        with contextlib.suppress(CrawlerError, *OUTAGE):  # housekeeping deletes what this cannot
            await Admin(server).delete(name, force=True)


def _with(config: Config, **changes: Any) -> Config:
    return Config.parse(config.model_dump(exclude_unset=True) | changes)


async def scrape_page(
    server: RedisClient, config: Config, url: str, *, trust: bool = True, account: str | None = None
) -> Page:
    """One page through the ordinary page path, or NoPage."""
    config = _with(config, seeds=[url], seeds_file=None, max_depth=0, sitemaps=False)
    async with contextlib.aclosing(records(server, config, trust=trust, account=account)) as stream:
        async for record in stream:
            if record.kind == "page":
                return Page.of(record)
            raise NoPage(record.data)
    raise CrawlerError(f"the scrape of {url} was cancelled")


async def scrape_pages(server: RedisClient, config: Config) -> AsyncGenerator[Page | NoPage]:
    """Each seed's page in order. They share one crawl, so that a site's robots.txt is asked for once."""
    config = _with(config, seeds_file=None, max_depth=0, sitemaps=False)
    keys = [key(request_url(url, config.query), config.query) for url in config.seeds]
    uses, arrived = Counter(keys), dict[bytes, Record]()
    async with contextlib.aclosing(records(server, config)) as stream:
        for url, wanted in zip(config.seeds, keys, strict=True):
            while wanted not in arrived:
                if (record := await anext(stream, None)) is None:
                    raise CrawlerError(f"the scrape of {url} was cancelled")
                arrived[key(record.url, config.query)] = record
            uses[wanted] -= 1
            record = arrived[wanted] if uses[wanted] else arrived.pop(wanted)
            try:
                if record.kind == "page":
                    yield Page.of(record)
                elif record.data["outcome"] == "duplicate":  # but it was asked for by name
                    yield await scrape_page(server, config, url)
                else:
                    yield NoPage(record.data)
            except NoPage as error:
                yield error


async def map_urls(
    server: RedisClient,
    config: Config,
    url: str,
    *,
    search: str | None = None,
    limit: int | None = None,
    trust: bool = True,
    seconds: float = math.inf,
    on_cut: Callable[[str], None] = log.info,
) -> AsyncGenerator[MappedUrl]:
    """A site's URLs as they are found, each once. `search` keeps those with all its words in URL or title.

    `on_cut` is told why, if `seconds` or the page limit ends it before the whole site has been read.
    """
    until = time.monotonic() + seconds
    config = _with(config, seeds=[url], seeds_file=None, sitemaps=True, no_store=True, formats=["html"])
    words, listed = (search or "").casefold().split(), set[bytes]()
    unlimited = _with(config, max_pages=None)  # a crawl near its page limit leaves its sitemaps unread
    async with contextlib.aclosing(records(server, unlimited, trust=trust, until=until)) as stream:
        async for found, title in _discover(stream, config, until, on_cut):
            text, found_key = f"{unquote(found.url)} {title}".casefold(), key(found.url, config.query)
            if found_key not in listed and all(word in text for word in words):
                listed.add(found_key)
                yield found
                if len(listed) == limit:
                    return


async def _discover(
    stream: AsyncIterator[Record], config: Config, until: float, on_cut: Callable[[str], None]
) -> AsyncIterator[tuple[MappedUrl, str]]:
    """Sitemap entries and fetched pages. If the crawl is cut short, also the links that it did not get to."""
    rules, scope = Rules(config), {site_of(config.seeds[0]).scope_key(config.scope)}

    def admitted(urls: list[str]) -> list[str]:
        requested = (request_url(url, config.query) for url in urls)
        return [
            url for url in requested if site_of(url).scope_key(config.scope) in scope and not rules.skip(url)
        ]

    seed: Record | None = None  # held back until the sitemaps have had the chance to give its lastmod
    unread: dict[str, None] = {}
    asked: set[str] = set()
    pages, budget, listed_any = 0, config.max_pages, False
    async for record in stream:
        data = record.data
        if record.kind == "sitemap":
            for entry in data["urls"]:
                for url in admitted([entry["url"]]):
                    budget, listed_any = budget or MAP_PAGES_WITH_SITEMAP, True
                    yield MappedUrl(url, entry["lastmod"]), ""
            continue
        if budget and pages >= budget:  # not sooner: the sitemaps come after the seed
            break
        asked.add(record.url)
        if data["depth"] == 0:
            scope.add(site_of(data.get("final_url", record.url)).scope_key(config.scope))
            seed = record
        elif seed and seed.kind == "page":
            yield _mapped(seed, config)
            seed = None
        if record.kind == "page":
            pages += 1
            if record is not seed:
                yield _mapped(record, config)
            if data["depth"] < config.max_depth and not data.get("nofollow"):
                unread |= dict.fromkeys(admitted([url for url in record.outlinks if url not in unread]))
    if seed and seed.kind == "page":
        yield _mapped(seed, config)
    elif seed and not (pages or listed_any):
        raise NoPage(seed.data)
    at_limit, left = bool(budget and pages >= budget), [url for url in unread if url not in asked]
    if at_limit or time.monotonic() >= until:
        why = "raise --max-pages to look further" if at_limit else "its time ran out"
        on_cut(f"read {pages} pages for links, and the map may lack URLs: {why}")
        for url in left:
            yield MappedUrl(url, None), ""


def _mapped(page: Record, config: Config) -> tuple[MappedUrl, str]:
    data = page.data
    return MappedUrl(request_url(data["final_url"], config.query), None), data["title"] or ""
