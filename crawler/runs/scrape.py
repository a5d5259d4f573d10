"""`scrape`: single pages, through the same frontier and page path as a crawl."""

import contextlib
import math
from collections import Counter
from collections.abc import AsyncGenerator

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Page, Record
from crawler.runs.transient import Caller, Incomplete, NoPage, with_changes
from crawler.urls.normalise import key, request_url


class TooSlow(CrawlerError):
    """A scrape's time ran out. `status` says what it was waiting for."""

    def __init__(self, status: CrawlStatus) -> None:
        super().__init__("the scrape's time ran out")
        self.status = status


def _seeds_only(config: Config, *urls: str) -> Config:
    return with_changes(config, seeds=urls, seeds_file=None, max_depth=0, sitemaps=False)


def _cancelled(url: str) -> CrawlerError:
    return CrawlerError(f"the scrape of {url} was cancelled")


def _check_ending(status: CrawlStatus) -> None:
    if status.incomplete:
        raise Incomplete(status)
    if not status.ended or status.unwritten:
        raise TooSlow(status)


async def scrape_page(caller: Caller, config: Config, url: str, until: float = math.inf) -> Page:
    """One page, or NoPage. At the monotonic time `until` it raises TooSlow."""
    records = caller.records(_seeds_only(config, url), until=until, on_end=_check_ending)
    async with contextlib.aclosing(records):
        async for record in records:
            if record.kind == "page":
                return Page.of(record)
            raise NoPage(record.data)
    raise _cancelled(url)


async def scrape_pages(caller: Caller, config: Config) -> AsyncGenerator[Page | NoPage]:
    """Each seed's page in order. They share one crawl, so that a site's robots.txt is asked for once."""
    url_hashes = [key(request_url(url, config.query), config.query) for url in config.seeds]
    times_wanted = Counter(url_hashes)
    arrived: dict[bytes, Record] = {}
    async with contextlib.aclosing(
        caller.records(_seeds_only(config, *config.seeds), on_end=_check_ending)
    ) as records:
        for url, url_hash in zip(config.seeds, url_hashes, strict=True):
            while url_hash not in arrived:
                record = await anext(records, None)
                if record is None:
                    raise _cancelled(url)
                arrived[key(record.url, config.query)] = record
            yield await _page_or_reason(caller, config, url, arrived[url_hash])
            times_wanted[url_hash] -= 1
            if not times_wanted[url_hash]:
                del arrived[url_hash]


async def _page_or_reason(caller: Caller, config: Config, url: str, record: Record) -> Page | NoPage:
    if record.kind == "page":
        return Page.of(record)
    if record.data["outcome"] != "duplicate":
        return NoPage(record.data)
    try:
        return await scrape_page(caller, config, url)  # a duplicate, but it was asked for by name
    except NoPage as error:
        return error
