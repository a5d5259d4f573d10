"""The crawls behind `scrape`, `map` and a folderless `crawl`, whose records go straight to the caller."""

import asyncio
import contextlib
import itertools
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

from redis import RedisError

from crawler.config import Config
from crawler.errors import CrawlerError, NoSuchCrawl
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE, Connection, RedisClient
from crawler.frontier.results import ResultStream
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.frontier.transients import transient_name
from crawler.model.records import Record
from crawler.plugins.collection import Plugins
from crawler.runs.seeding import Seeding
from crawler.runs.shared_worker import SharedWorker, shared_worker

_MOST_RESTARTS = 3
_RECORDS_A_READ = 100


class OutOfCredits(CrawlerError):
    """The API key that pays for the crawl has no credits left."""


class NoPage(CrawlerError):
    """The URL gave no page. `discard` is its line as discarded.jsonl would have it."""

    def __init__(self, discard: dict[str, Any]) -> None:
        super().__init__(f"{discard['url']} gave no page: {discard['reason']} ({discard['outcome']})")
        self.discard = discard


class Incomplete(CrawlerError):
    """The crawl ended, but missed much of a site. `status` has its counters."""

    def __init__(self, status: CrawlStatus) -> None:
        super().__init__(f"the crawl is incomplete: {status.incomplete_reason}")
        self.status = status


def with_changes(config: Config, **changes: Any) -> Config:
    return Config.parse(config.model_dump(exclude_unset=True) | changes)


def raise_if_failed(status: CrawlStatus) -> None:
    if status.status == "failed":
        raise CrawlerError(f"the crawl failed: {status.error}")


@dataclass(frozen=True, slots=True)
class Caller:
    """Someone who waits for the records of transient crawls."""

    server: RedisClient
    plugins: Plugins = field(default_factory=Plugins)
    trusted: bool = True
    """The URLs that it names may have private addresses. The API's callers are not trusted."""
    account: str | None = None
    """The id of the API key that pays."""
    worker: SharedWorker | None = None
    """Its own. Without one, its crawls are left to the cluster's workers."""

    async def records(
        self, config: Config, *, until: float = math.inf, on_end: Callable[[CrawlStatus], None] | None = None
    ) -> AsyncGenerator[Record]:
        """Crawl, up to that monotonic time. Closing the generator cancels the crawl.

        If the user's Redis dies, the crawl starts again, and the records that were yielded are left out.
        """
        user_redis = self.worker.backend.user_redis if self.worker else None
        can_read_seeds_again = not config.seeds_file or config.seeds_file.is_file()
        yielded: set[int] = set()
        pages = 0
        for restarts in itertools.count():
            try:
                async with contextlib.aclosing(self._crawl(config, until, on_end)) as records:
                    async for record in records:
                        mark = hash((record.kind, record.url))
                        if restarts and (mark in yielded or pages == config.max_pages):
                            continue
                        yielded.add(mark)
                        if record.kind == "page":
                            pages += 1
                        yield record
                return
            except (NoSuchCrawl, *OUTAGE):
                if not (user_redis and can_read_seeds_again) or restarts == _MOST_RESTARTS:
                    raise
                await user_redis.ensure_running()
                await asyncio.sleep(
                    config.min_delay_seconds
                )  # the new server knows nothing of the last request

    async def _crawl(
        self, config: Config, until: float, on_end: Callable[[CrawlStatus], None] | None
    ) -> AsyncGenerator[Record]:
        async with self._new_crawl(config) as results:
            while time.monotonic() < until and not await results.drained():
                if self.worker:
                    await self.worker.wait_for_news(results.name, until)
                entries = await results.read(_RECORDS_A_READ, 0 if self.worker else 0.1)
                for _, packed in entries:
                    yield Record.unpack(packed)
                if entries:
                    await results.commit(b"", entries[-1][0], sum(len(packed) for _, packed in entries))
            async with self._turn():
                status = await crawl_status(self.server, results.name, domains=int(time.monotonic() >= until))
        raise_if_failed(status)
        if status.status == "out_of_credits":
            raise OutOfCredits("this key has no credits left: top it up with `crawler keys add-credits`")
        if on_end:
            on_end(status)

    @contextlib.asynccontextmanager
    async def _new_crawl(self, config: Config) -> AsyncIterator[ResultStream]:
        """The results of a crawl that is started now, and deleted afterwards."""
        seeding = Seeding(config, trust=self.trusted, plugins=self.plugins)
        seeding.require_seeds()
        async with contextlib.AsyncExitStack() as stack:
            connection: Connection
            if worker := self.worker:
                name, connection = worker.backend.transient_name(), worker.connections
                stack.enter_context(worker.serving(name, config, self.plugins))
            else:
                name, connection = transient_name(), await self.server.channel()
                stack.push_async_callback(connection.aclose)
            async with self._turn():
                stack.push_async_callback(self._delete, name)
                crawl, _ = await seeding.configure(
                    self.server,
                    name,
                    drainer="transient",
                    account=self.account,
                    withhold_secrets=bool(worker and not config.redis),
                )
                await seeding.add(self.server, crawl)
            yield await ResultStream.attach(connection, name)

    async def _delete(self, name: str) -> None:
        with contextlib.suppress(CrawlerError, *OUTAGE):  # what this cannot delete goes with its caller
            async with self._turn():
                await Admin(self.server).delete(name, force=True)

    def _turn(self) -> contextlib.AbstractAsyncContextManager[None]:
        return self.worker.turns if self.worker else contextlib.nullcontext()


@contextlib.asynccontextmanager
async def caller_with_worker(config: Config, plugins: Plugins) -> AsyncIterator[Caller]:
    """A caller on the Redis that `config` names, or else on the user's, with a worker on this event loop."""
    plugins.check_against(config)
    async with shared_worker(config, plugins) as worker:
        server = worker.backend.server
        try:
            yield Caller(server, plugins, worker=worker)
        except RedisError as error:
            raise server.explain(error) from error
