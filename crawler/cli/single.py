"""`crawler scrape` and `crawler map`."""

import contextlib
import sys
from typing import Annotated, Any

import orjson
from cyclopts import Parameter, validators

from crawler.browser.programs import how_to_install
from crawler.browser.rendering import STILL_GROWING
from crawler.cli import display
from crawler.cli.flags import configure, with_flags
from crawler.config import Config
from crawler.errors import UsageError, printable
from crawler.model.formats import Format
from crawler.model.options.tags import MAP, SCRAPE
from crawler.model.records import Page
from crawler.plugins.collection import Plugins
from crawler.runs.map import map_urls
from crawler.runs.requirements import check_machine
from crawler.runs.scrape import scrape_pages
from crawler.runs.transient import NoPage, caller_with_worker


def _print_page(page: Page, formats: list[Format], as_json: bool) -> None:
    texts = [page.data[each.key] for each in formats if each.is_text and each.key in page.data]
    if as_json or len(texts) < len(formats) or not texts or "extracted" in page.data:
        text = orjson.dumps(page.data).decode()
    else:
        text = "\n\n".join(text.rstrip("\n") for text in texts)
    if sys.stdout.isatty():
        text = "\n".join(printable(line.expandtabs()) for line in text.splitlines())
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()
    if page.nothing_included:
        display.say(f"crawler: `include_tags` matches nothing on {page.url}, so its text is empty")
    if page.still_growing:
        display.say(f"crawler: {page.url} {STILL_GROWING}")
    if page.data.get("needs_browser"):
        display.say(f"crawler: {page.url} needs a browser: {how_to_install()}")


def _scrape_config(given: dict[str, Any], urls: tuple[str, ...], as_json: bool) -> Config:
    """The main content is the default, unless a format is named, or turned on by one of its options."""
    config = configure(given, urls, formats=[])
    if config.wanted_formats():
        return config
    return config.model_copy(update={"formats": ("html", "markdown") if as_json else ("fit-markdown",)})


@with_flags(*Config.tagged(SCRAPE), config_file=True)
async def scrape_command(*url: str, json: bool = False, **given: Any) -> int:
    """Print pages or documents: their main content as Markdown, or the formats named.

    Formats that are not text come as JSON.

    Parameters
    ----------
    url
        The pages.
    json
        Print each page's record as a line of JSON.
    """
    config = _scrape_config(given, url, json)
    formats = config.wanted_formats()
    if not config.seeds:
        raise UsageError("give at least one URL")
    for each in formats:
        if each.key is None:
            raise UsageError(
                f"--format {each.name} needs an output folder: use `crawler crawl --max-depth 0`"
            )
    check_machine(config)
    failed = False
    async with (
        caller_with_worker(config, Plugins.load(config.plugins)) as caller,
        contextlib.aclosing(scrape_pages(caller, config)) as pages,
    ):
        async for page in pages:
            if isinstance(page, NoPage):
                display.say(f"crawler: {page}")
                failed = True
            else:
                _print_page(page, formats, json)
                if page.nothing_included:
                    failed = True
    return int(failed)


@with_flags(*Config.tagged(MAP), config_file=True)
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
    async with (
        caller_with_worker(config, Plugins.load(config.plugins)) as caller,
        contextlib.aclosing(map_urls(caller, config, url, search=search, limit=limit)) as urls,
    ):
        async for found in urls:
            print(orjson.dumps(found._asdict()).decode() if json else found.url, flush=True)
