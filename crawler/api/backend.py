"""What `serve` and `mcp` stand on: a cluster's Redis, or a private one with workers and a sink."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from crawler.api.policy import Policy
from crawler.api.service import Service
from crawler.config import Config
from crawler.errors import Refusal
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.local.redis_server import PrivateRedis
from crawler.local.workers import WorkerProcesses
from crawler.output.write.folder import describe
from crawler.plugins.loading import Plugins
from crawler.runs.hosting import run_workers, supported
from crawler.sink.cluster import ClusterSink

Main = Callable[[Service], Awaitable[None]]


def check_folder(directory: Path) -> None:
    if describe(directory):
        raise Refusal(f"{directory} holds a single crawl, and a server needs a folder of them: use another")


async def run_service(main: Main, config: Config, directory: Path, policy: Policy, *, workers: int) -> None:
    """Await `main`. On a private Redis the workers then drain, and the sink writes what they finished."""
    check_folder(directory)
    if config.redis:
        async with RedisClient(config.redis) as server:
            server.warn_if_volatile()
            await server.hello()
            await main(Service(server, directory, policy))
        return
    parts = Plugins.load(config.plugins)
    async with (
        WorkerProcesses(workers) as children,
        PrivateRedis(directory) as private,
        RedisClient(private.url) as server,
    ):
        await Admin(server).take_over()
        sink = ClusterSink(
            server=server,
            directory=directory,
            parts=parts,
            compress=config.compress,
            rotate_bytes=config.rotate_bytes,
            outlive_refusals=True,
        )

        async def work(stop: asyncio.Event) -> None:
            await run_workers(server, stop, config, parts, children=children)

        await supported(supported(main(Service(server, directory, policy)), work), sink.run)
        await private.compact(server)  # its log has every page, and the headers of every scrape
