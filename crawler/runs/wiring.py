"""The processes behind a run: a Redis, and workers. Every command and library call gets them from here."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier import transients
from crawler.frontier.admin import Admin
from crawler.frontier.cluster import processes as live_processes
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.local.redis_server import PrivateRedis
from crawler.local.user_redis import UnusableFolder, UserRedis
from crawler.local.workers import WorkerProcesses
from crawler.plugins.collection import Plugins
from crawler.tasks import background
from crawler.worker.setup import WorkerSetup

_UPKEEP_SECONDS = 0.5
log = logging.getLogger("crawler")


@dataclass(frozen=True, slots=True)
class Backend:
    """A connection to a run's Redis, and the means to run workers for it."""

    server: RedisClient
    private_redis: PrivateRedis | None
    user_redis: UserRedis | None
    children: WorkerProcesses | None
    """None if the worker is to run on this event loop."""

    def transient_name(self) -> str:
        """A name for a crawl that is deleted when its caller is done, or has been killed."""
        return transients.transient_name(self.user_redis.caller_id if self.user_redis else "")

    async def run_workers(self, setup: WorkerSetup, stop: asyncio.Event) -> None:
        """Run the workers until `stop`, and then until they have drained."""
        if self.user_redis:  # there a crawl lives while its caller does, even one that is suspended
            setup = replace(setup, does_housekeeping=False)
        if self.children is None:
            from crawler.worker.main import run_worker

            await run_worker(self.server, setup, stop)
            return

        async def take_back_leases(worker_id: str) -> None:
            await Admin(self.server).abandon(worker_id, crashed=True)

        await self.children.run({"redis": self.server.url, **setup.for_child()}, stop, take_back_leases)

    async def compact(self) -> None:
        """Rewrite a private Redis's log, which holds a copy of every record that passed through."""
        if self.private_redis:
            await self.private_redis.compact(self.server)


@contextlib.asynccontextmanager
async def open_backend(
    redis_url: str | None, *, directory: Path | None = None, processes: int | None = None
) -> AsyncIterator[Backend]:
    """Connect to `redis_url`, or else to a private Redis in `directory`, or else to the user's Redis.

    `processes` worker processes are started first, so that they import while Redis loads.
    """
    async with contextlib.AsyncExitStack() as stack:
        children = await stack.enter_async_context(WorkerProcesses(processes)) if processes else None
        private_redis = user_redis = None
        if not redis_url and not directory:
            try:
                user_redis = await stack.enter_async_context(UserRedis())
                redis_url = user_redis.url
            except UnusableFolder as error:
                log.warning("%s, so this call keeps its own pace: set CRAWLER_RUNTIME_DIR to another", error)
        if not redis_url:
            private_redis = await stack.enter_async_context(PrivateRedis(directory))
            redis_url = private_redis.url
        server = await stack.enter_async_context(RedisClient(redis_url))
        if children:
            stack.push_async_callback(children.kill)  # before Redis goes, or they would report an outage
        if private_redis and directory:
            await Admin(server).take_over()
        if user_redis:
            await stack.enter_async_context(background(_keep_up(user_redis, server)))
        yield Backend(server, private_redis, user_redis, children)


async def _keep_up(user_redis: UserRedis, server: RedisClient) -> None:
    """Clear away what killed callers left in the user's Redis, and start it again if it dies."""
    while True:
        with contextlib.suppress(CrawlerError, *OUTAGE):  # a call that needs the server reports its absence
            await user_redis.ensure_running()
            for caller_id in user_redis.callers_gone():
                await transients.delete_all_of(server, caller_id)
                await live_processes(server, forget_silent=True)
        await asyncio.sleep(_UPKEEP_SECONDS)


def worker_setup(
    config: Config,
    plugins: Plugins,
    *,
    only_crawls: Collection[str] | None = None,
    secrets: Mapping[str, Any] | None = None,
    owns_process: bool = False,
) -> WorkerSetup:
    return WorkerSetup(
        concurrency=config.concurrency,
        cache_dir=config.cache,
        cache_max_bytes=config.cache_max_bytes,
        plugins=plugins,
        only_crawls=only_crawls,
        secrets=secrets or {},
        owns_process=owns_process,
    )
