"""One worker for all the calls that are under way on an event loop, however many there are."""

import asyncio
import contextlib
import dataclasses
import math
import time
from collections.abc import AsyncIterator, Hashable, Iterator
from typing import Any

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.connection import OUTAGE
from crawler.frontier.news import NewsWatcher, SharedConnections
from crawler.frontier.transients import delete_if_there
from crawler.model.options import SECRET, tagged
from crawler.plugins.collection import Plugins
from crawler.runs.wiring import Backend, open_backend, worker_setup
from crawler.tasks import background
from crawler.worker.setup import CallersOwn

_CALLS_TALKING = 4


class SharedWorker:
    """Runs in a task of its own, so that it outlives the call that started it."""

    backend: Backend
    connections: SharedConnections

    def __init__(self, config: Config, plugins: Plugins) -> None:
        self.users = 0
        self.turns = asyncio.Semaphore(_CALLS_TALKING)
        """Held to create or delete a crawl, since each call that does so at once takes connections."""
        self._crawls: dict[str, CallersOwn] = {}
        self._stop = asyncio.Event()
        self._started: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._run(config, plugins))

    async def _run(self, config: Config, plugins: Plugins) -> None:
        setup = worker_setup(config, plugins, only_crawls=self._crawls)
        async with open_backend(config.redis) as backend:
            self.backend, self.connections = backend, SharedConnections(backend.server)
            self._news = NewsWatcher(self.connections)
            async with contextlib.aclosing(self.connections), background(self._news.run()):
                self._started.set_result(None)
                try:
                    await backend.run_workers(dataclasses.replace(setup, by_crawl=self._crawls), self._stop)
                except asyncio.CancelledError:
                    await self._delete_crawls_left()
                    raise

    async def _delete_crawls_left(self) -> None:
        """When the event loop ends, the connections may close before the calls have cleared up."""
        with contextlib.suppress(CrawlerError, *OUTAGE):
            for name in list(self._crawls):
                await delete_if_there(self.backend.server, name)

    @property
    def has_ended(self) -> bool:
        return self._task.done()

    async def wait_until_started(self) -> None:
        await self._wait_for(self._started, None)

    async def wait_for_news(self, name: str, until: float) -> None:
        """Until the crawl has a record or has ended, or until that monotonic time."""
        news = self._news.expect(name)
        try:
            await self._wait_for(news, None if until == math.inf else until - time.monotonic())
        finally:
            news.cancel()

    async def _wait_for(self, future: asyncio.Future[None], seconds: float | None) -> None:
        """Raises the worker's error if it ends first."""
        await asyncio.wait([future, self._task], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if self._task.cancelled():
            raise CrawlerError("the worker of this call was cancelled")
        if self._task.done():
            self._task.result()

    @contextlib.contextmanager
    def serving(self, name: str, config: Config, plugins: Plugins) -> Iterator[None]:
        """Serve a crawl, with plug-ins and secrets that no other crawl gets."""
        secrets = {option: getattr(config, option) for option in tagged(SECRET)}
        self._crawls[name] = CallersOwn(plugins, secrets)
        try:
            yield
        finally:
            del self._crawls[name]

    async def aclose(self) -> None:
        """Its crawls have been deleted, so requests in flight are not waited for."""
        self._stop.set()
        self._task.cancel()
        await asyncio.wait([self._task])
        if not self._task.cancelled():
            self._task.exception()  # the calls that it concerned have raised it


_workers: dict[Hashable, SharedWorker] = {}


def _kind_of_worker(config: Config, plugins: Plugins) -> tuple[Any, ...]:
    """What belongs to a worker rather than to a crawl. Calls that agree on it can share one."""
    transports = map(id, (plugins.transport, *plugins.caches))
    cache = config.cache, config.cache_max_bytes
    return asyncio.get_running_loop(), config.redis, config.concurrency, *cache, *transports


@contextlib.asynccontextmanager
async def shared_worker(config: Config, plugins: Plugins) -> AsyncIterator[SharedWorker]:
    """The first call to come starts the worker, and the last to leave ends it."""
    kind = _kind_of_worker(config, plugins)
    if kind not in _workers or _workers[kind].has_ended:
        _workers[kind] = SharedWorker(config, plugins)
    worker = _workers[kind]
    worker.users += 1
    try:
        await worker.wait_until_started()
        yield worker
    finally:
        worker.users -= 1
        if not worker.users:
            if _workers.get(kind) is worker:
                del _workers[kind]
            await worker.aclose()
