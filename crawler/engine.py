"""The public face: Engine, crawl, scrape and map_site."""

import logging
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from crawler.browser.rendering import STILL_GROWING
from crawler.config import Config
from crawler.errors import UsageError
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Page
from crawler.plugins import protocols
from crawler.plugins.collection import KINDS, Plugins
from crawler.runs.crawl import CrawlRun
from crawler.runs.hand_over import HandOver
from crawler.runs.iterate import stored_pages
from crawler.runs.map import map_urls
from crawler.runs.refresh import RefreshRun
from crawler.runs.requirements import check_machine
from crawler.runs.scrape import scrape_page
from crawler.runs.transient import caller_with_worker

if TYPE_CHECKING:
    import httpx

log = logging.getLogger("crawler")
T = TypeVar("T")
OneOrMore: TypeAlias = T | Sequence[T] | None


def _load_plugins(config: Config, objects: Mapping[str, Any]) -> Plugins:
    """The plug-ins that the configuration names, and those given as objects."""
    plugins = Plugins.load(config.plugins, objects)
    plugins.check_against(config)
    if config.workers and plugins.worker_objects:
        keyword = plugins.worker_objects[0]
        raise UsageError(f"{keyword} cannot reach worker processes as an object: name it in `plugins`")
    return plugins


def _parse_keywords(keywords: Mapping[str, Any]) -> tuple[Config, dict[str, Any]]:
    """The configuration, and the plug-in objects. `strategy` and `cache` may be either."""
    options, objects = {}, {}
    for name, value in keywords.items():
        if name in KINDS and not isinstance(value, str | Path):
            objects[name] = value
        else:
            options[name] = value
    return Config.parse(options), objects


class Engine:
    """One crawl, with any plug-ins. Construction validates the configuration.

    The worker runs on the caller's event loop, unless `workers` asks for processes.
    """

    def __init__(
        self,
        config: Config | Mapping[str, Any],
        *,
        link_filter: OneOrMore[protocols.LinkFilter] = None,
        content_filter: OneOrMore[protocols.ContentFilter] = None,
        enricher: OneOrMore[protocols.Enricher] = None,
        strategy: protocols.Strategy | None = None,
        rate_limiter: protocols.RateLimiter | None = None,
        cache: OneOrMore[protocols.Cache] = None,
        frontier: OneOrMore[Callable[[protocols.Frontier], protocols.Frontier]] = None,
        store: protocols.Store | None = None,
        emitter: OneOrMore[protocols.EventEmitter] = None,
        transport: "httpx.AsyncBaseTransport | None" = None,
    ) -> None:
        self.config = config if isinstance(config, Config) else Config.parse(config)
        objects = {
            "link_filter": link_filter,
            "content_filter": content_filter,
            "enricher": enricher,
            "strategy": strategy,
            "rate_limiter": rate_limiter,
            "cache": cache,
            "frontier": frontier,
            "store": store,
            "emitter": emitter,
            "transport": transport,
        }
        self._plugins = _load_plugins(self.config, objects)
        self._run: CrawlRun | None = None

    async def run(self) -> CrawlStatus:
        """Crawl to the end, or until `stop`, and return the counters. Running again resumes."""
        self._run = CrawlRun(self.config, self._plugins)
        return await self._run.run()

    def stop(self) -> None:
        """Stop intake. `run` returns once requests in flight have had a few seconds and all is written."""
        if self._run:
            self._run.stop.set()


async def crawl(seeds: str | Iterable[str] = (), *more: str, **options: Any) -> AsyncGenerator[Page]:
    """Crawl, and yield each page as it is stored. Takes the fields of Config and the plug-ins of Engine.

    Nothing is written to disk unless `output_dir` is given. Leaving the loop stops the crawl.
    Raises Incomplete, after the last page, if much of a site was missed.
    """
    first_seeds = [seeds] if isinstance(seeds, str) else seeds
    config, objects = _parse_keywords(options | {"seeds": [*first_seeds, *more]})
    async with HandOver(stored_pages(config, _load_plugins(config, objects))) as records:
        async for record in records:
            yield Page.of(record)


async def refresh(directory: str | Path, **options: Any) -> CrawlStatus:
    """Recrawl an output folder in place, and write its changes.jsonl. Calling again resumes.

    It has its own seeds and options, except those named here. Plug-ins that were objects must be given again.
    """
    config, objects = _parse_keywords(options)
    return await RefreshRun(Path(directory).expanduser(), config, _load_plugins(config, objects)).run()


async def scrape(url: str, **options: Any) -> Page:
    """One page, by default with its HTML and Markdown. Raises NoPage, with the reason, if there is none."""
    config, objects = _parse_keywords({"formats": ["html", "markdown"], **options, "seeds": [url]})
    plugins = _load_plugins(config, objects)
    check_machine(config)
    async with caller_with_worker(config, plugins) as caller:
        page = await scrape_page(caller, config, url)
    if page.nothing_included:
        log.warning("`include_tags` matches nothing on %s, so its text is empty", page.url)
    if page.still_growing:
        log.warning("%s %s", page.url, STILL_GROWING)
    return page


async def map_site(
    url: str, *, search: str | None = None, limit: int | None = None, **options: Any
) -> list[str]:
    """A site's URLs, from its sitemaps and links."""
    config, objects = _parse_keywords(options | {"seeds": [url]})
    async with caller_with_worker(config, _load_plugins(config, objects)) as caller:
        return [found.url async for found in map_urls(caller, config, url, search=search, limit=limit)]
