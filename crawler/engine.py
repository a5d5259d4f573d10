"""The public face: Engine, crawl, scrape and map_site."""

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.config import Config
from crawler.errors import UsageError
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Page, Record
from crawler.plugins import protocols
from crawler.plugins.loading import Plugins
from crawler.runs.crawl import Run
from crawler.runs.hosting import check_machine, with_worker
from crawler.runs.transient import map_urls, scrape_page
from crawler.sink.crawl import NullStore

if TYPE_CHECKING:
    import httpx

_PART_NAMES = [field.name for field in dataclasses.fields(Plugins)]
_SINK_PARTS = ("store", "emitter")
log = logging.getLogger("crawler")


def _assemble(config: Config, given: Mapping[str, Any]) -> Plugins:
    """The plug-ins that the configuration names, and over them the parts given as objects."""
    given = {name: part for name, part in given.items() if part is not None}
    if config.workers and (local := [name for name in given if name not in _SINK_PARTS]):
        raise UsageError(f"{local[0]} cannot reach worker processes as an object: name it in `plugins`")
    return dataclasses.replace(Plugins.load(config.plugins), **given)


def _split(options: dict[str, Any]) -> tuple[Config, Plugins]:
    names = [name for name in _PART_NAMES if not isinstance(options.get(name), str | Path)]
    given = {name: options.pop(name) for name in names if name in options}
    config = Config.parse(options)
    return config, _assemble(config, given)


class Engine:
    """One crawl, with any of its parts replaced. Construction validates the configuration.

    The worker runs on the caller's event loop, unless `workers` asks for processes.
    """

    def __init__(
        self,
        config: Config | Mapping[str, Any],
        *,
        frontier: Callable[[protocols.Frontier], protocols.Frontier] | None = None,
        rate_limiter: protocols.RateLimiter | None = None,
        store: protocols.Store | None = None,
        emitter: protocols.EventEmitter | None = None,
        strategy: protocols.Strategy | None = None,
        content_filter: protocols.ContentFilter | None = None,
        cache: protocols.Cache | None = None,
        transport: "httpx.AsyncBaseTransport | None" = None,
    ) -> None:
        self.config = config if isinstance(config, Config) else Config.parse(config)
        given = (frontier, rate_limiter, store, emitter, strategy, content_filter, cache, transport)
        self._parts = _assemble(self.config, dict(zip(_PART_NAMES, given, strict=True)))
        self._run: Run | None = None

    async def run(self) -> CrawlStatus:
        """Crawl to the end, or until `stop`, and return the counters. Running again resumes."""
        self._run = Run(self.config, self._parts)
        return await self._run.run()

    def stop(self) -> None:
        """Stop intake. `run` returns once requests in flight have had a few seconds and all is written."""
        if self._run:
            self._run.stop.set()


class _Relay:
    """Passes durable records to the caller of `crawl`. A slow caller holds the sink back."""

    def __init__(self, also: protocols.EventEmitter | None) -> None:
        self.batches: asyncio.Queue[Sequence[Record]] = asyncio.Queue(1)
        self._also = also

    async def emit(self, crawl: str, records: Sequence[Record]) -> None:
        await self.batches.put(records)
        if self._also:
            await self._also.emit(crawl, records)


async def crawl(seeds: str | Iterable[str] = (), *more: str, **options: Any) -> AsyncGenerator[Page]:
    """Crawl, and yield each page as it is stored. Takes the fields of Config and the parts of Engine.

    Nothing is written to disk unless `output_dir` is given. Leaving the loop stops the crawl.
    """
    config, parts = _split(options | {"seeds": [*([seeds] if isinstance(seeds, str) else seeds), *more]})
    relay = _Relay(parts.emitter)
    store = parts.store or (None if config.output_dir else NullStore())
    run = Run(config, dataclasses.replace(parts, store=store, emitter=relay), linger_seconds=0.05)
    running = asyncio.create_task(run.run())
    waiting: asyncio.Task[Sequence[Record]] | None = None
    try:
        while not (running.done() and relay.batches.empty()):
            waiting = asyncio.create_task(relay.batches.get())
            await asyncio.wait([running, waiting], return_when=asyncio.FIRST_COMPLETED)
            if not waiting.cancel():
                for record in waiting.result():
                    if record.kind == "page":
                        yield Page.of(record)
        status = running.result()
        if not status.pages:
            log.warning("no seed gave a page: %s", status.why_no_pages)
    finally:
        for task in filter(None, (waiting, running)):
            task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await running


async def scrape(url: str, **options: Any) -> Page:
    """One page, by default with its HTML and Markdown. Raises NoPage, with the reason, if there is none."""
    config, parts = _split({"formats": ["html", "markdown"], **options, "seeds": [url]})
    check_machine(config)
    return await with_worker(config, parts, lambda server: scrape_page(server, config, url))


async def map_site(
    url: str, *, search: str | None = None, limit: int | None = None, **options: Any
) -> list[str]:
    """A site's URLs, from its sitemaps and links."""
    config, parts = _split(options | {"seeds": [url]})

    async def collect(server: RedisClient) -> list[str]:
        return [found.url async for found in map_urls(server, config, url, search=search, limit=limit)]

    return await with_worker(config, parts, collect)
