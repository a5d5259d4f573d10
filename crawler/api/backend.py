"""What `serve` and `mcp` stand on: a cluster's Redis, or a private one with workers and a sink."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from crawler.api.policy import Policy
from crawler.api.service import Service
from crawler.config import Config
from crawler.errors import Refusal
from crawler.output.write.folder import describe
from crawler.plugins.collection import Plugins
from crawler.runs.wiring import open_backend, worker_setup
from crawler.sink.cluster import ClusterSink
from crawler.tasks import stopped_afterwards

Main = Callable[[Service], Awaitable[None]]


def check_folder(directory: Path) -> None:
    if describe(directory):
        raise Refusal(f"{directory} holds a single crawl, and a server needs a folder of them: use another")


async def run_service(main: Main, config: Config, directory: Path, policy: Policy, *, workers: int) -> None:
    """Await `main`. On a private Redis the workers then drain, and the sink writes what they finished."""
    check_folder(directory)
    if config.redis:
        async with open_backend(config.redis) as backend:
            backend.server.warn_if_volatile()
            await backend.server.hello()
            await main(Service(backend.server, directory, policy))
        return
    plugins = Plugins.load(config.plugins)
    plugins.check_against(config)
    async with open_backend(None, directory=directory, processes=workers) as backend:
        sink = ClusterSink(
            server=backend.server,
            directory=directory,
            plugins=plugins,
            compress=config.compress,
            rotate_bytes=config.rotate_bytes,
            outlive_refusals=True,
        )
        run_workers = partial(backend.run_workers, worker_setup(config, plugins))
        async with stopped_afterwards(sink.run), stopped_afterwards(run_workers):
            await main(Service(backend.server, directory, policy))
        await backend.compact()  # its log has every page, and the headers of every scrape
