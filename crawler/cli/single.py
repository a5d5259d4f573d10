"""`crawler scrape` and `crawler map`."""

import asyncio
import contextlib
import sys
from collections import deque
from typing import Annotated, Any

import orjson
from cyclopts import Parameter, validators

from crawler.cli import display
from crawler.cli.flags import CRAWL_OPTIONS, configure, with_flags
from crawler.errors import UsageError, printable
from crawler.frontier.server import Server
from crawler.records import Page
from crawler.runtime.hosting import check_machine, with_worker
from crawler.runtime.parts import Parts
from crawler.runtime.transient import NoPage, map_urls, scrape_page

_AT_ONCE = 32
_TEXT_KEYS = ("markdown", "fit_markdown", "citations", "text", "html")
_FOLLOWING = CRAWL_OPTIONS[: CRAWL_OPTIONS.index("formats")]
_STORING = CRAWL_OPTIONS[CRAWL_OPTIONS.index("formats") : CRAWL_OPTIONS.index("render")]
_NOT_FOR_SCRAPE = {*_FOLLOWING, "no_store", "checkpoint_every"} - {"query"}
_NOT_FOR_MAP = {*_STORING, "sitemaps", "follow_binary", "checkpoint_every"}
_RUN = ("redis", "cache", "plugins")


def _print_page(page: Page, as_json: bool) -> None:
    texts = [page.data[name] for name in _TEXT_KEYS if page.data.get(name) is not None]
    if as_json or not texts or "extracted" in page.data:
        text = orjson.dumps(page.data).decode()
    else:
        text = "\n\n".join(text.rstrip("\n") for text in texts)
    if sys.stdout.isatty():
        text = "\n".join(printable(line.expandtabs()) for line in text.splitlines())
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()
    if page.data.get("needs_browser"):
        display.say(f"crawler: {page.url} needs a browser: install Chromium and the 'browser' extra")


@with_flags(*_RUN, *(name for name in CRAWL_OPTIONS if name not in _NOT_FOR_SCRAPE), config_file=True)
async def scrape_command(*url: str, json: bool = False, **given: Any) -> int:
    """Print single pages: as Markdown, or in the formats named.

    Parameters
    ----------
    url
        The pages.
    json
        Print each page's record as a line of JSON.
    """
    config = configure(given, url, formats=["html", "markdown"] if json else ["markdown"])
    if not config.seeds:
        raise UsageError("give at least one URL")
    check_machine(config)

    async def print_in_order(server: Server) -> int:
        waiting, started, failed = deque(config.seeds), deque[asyncio.Task[Page]](), False
        try:
            while waiting or started:
                while waiting and len(started) < _AT_ONCE:
                    started.append(asyncio.create_task(scrape_page(server, config, waiting.popleft())))
                try:
                    _print_page(await started.popleft(), json)
                except NoPage as error:
                    display.say(f"crawler: {error}")
                    failed = True
        finally:
            for task in started:
                task.cancel()
            await asyncio.gather(*started, return_exceptions=True)
        return int(failed)

    return await with_worker(config, Parts.load(config.plugins), print_in_order)


@with_flags(*_RUN, *(name for name in CRAWL_OPTIONS if name not in _NOT_FOR_MAP), config_file=True)
async def map_command(
    url: str,
    /,
    *,
    search: str | None = None,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    json: bool = False,
    **given: Any,
) -> None:
    """List a site's URLs as they are found, from its sitemaps and links.

    On a site with a sitemap, 50 pages are read for further links, unless --max-pages says otherwise.

    Parameters
    ----------
    url
        The site, or the page to start from.
    search
        Keep only URLs that have all these words in their address or title.
    limit
        Stop after this many URLs.
    json
        Print a line of JSON for each URL, with its lastmod.
    """
    config = configure(given, (url,))

    async def print_all(server: Server) -> None:
        async with contextlib.aclosing(map_urls(server, config, url, search=search, limit=limit)) as urls:
            async for found in urls:
                print(orjson.dumps(found._asdict()).decode() if json else found.url, flush=True)

    await with_worker(config, Parts.load(config.plugins), print_all)
