"""`crawler enqueue`, `worker` and `sink`."""

import asyncio
from typing import Annotated, Any

from cyclopts import Parameter, validators

from crawler.cli import display
from crawler.cli.flags import CRAWL_OPTIONS, configure, with_flags
from crawler.config import DEFAULT_OUTPUT_DIR, DEFAULT_REDIS
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.cluster import processes
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import crawl_status
from crawler.plugins.collection import Plugins
from crawler.runs.process import exit_status, stop_on_signals
from crawler.runs.seeding import Seeding
from crawler.runs.wiring import open_backend, worker_setup
from crawler.sink.cluster import ClusterSink


@with_flags(
    "seeds", "seeds_file", "redis", "since", "retry_failed", "plugins", *CRAWL_OPTIONS, config_file=True
)
async def enqueue_command(*url: str, crawl: str = "default", **given: Any) -> None:
    """Create a crawl, or add seeds to one. Prints the crawl's name and returns at once.

    Parameters
    ----------
    url
        The seeds. example.com means https://example.com/.
    crawl
        The crawl's name. [default: default]
    """
    config = configure(given, url)
    keys.check_name(crawl)
    seeding = Seeding(config, plugins=Plugins.load(config.plugins))
    async with RedisClient(config.redis or DEFAULT_REDIS) as server:
        server.warn_if_volatile()
        before = await crawl_status(server, crawl, domains=0) if await Admin(server).find(crawl) else None
        if not before:
            seeding.require_seeds()
        await server.hello()  # or a restore to this moment would not show as a restart
        stored, created = await seeding.configure(server, crawl)
        seeding.plugins.check_against(stored.options)
        seeded = await seeding.add(server, stored)
        after = await crawl_status(server, crawl, domains=0)
        has_workers = any(process.role == "worker" for process in await processes(server))
    reopened = before and before.ended and not after.ended
    known = f", {seeded.offered - seeded.added:,} already known" if seeded.offered > seeded.added else ""
    retried = f", {display.counted(seeded.retried, 'failed URL')} queued again" if config.retry_failed else ""
    display.say(
        f"{'Created' if created else 'Reopened' if reopened else 'Added to'} crawl {crawl}: "
        f"{display.counted(seeded.added, 'new seed')}{known}{retried}; {display.limits_of(stored.options)}."
    )
    if after.status in ("paused", "cancelled", "failed"):
        display.say(f"The crawl is {after.status}: `crawler resume {crawl}` lets it go on.")
    elif after.stop_reason == "max_pages":
        display.say("The crawl is at its page limit: raise --max-pages to go on.")
    elif not after.ended and not has_workers:
        display.say(
            "No worker is running: start `crawler worker`, and `crawler sink -o DIR` for the results."
        )
    display.show(crawl)


@with_flags("redis", "concurrency", "cache", "cache_max_bytes", "plugins")
async def worker_command(
    *,
    processes: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1024))] = None,
    **given: Any,
) -> int:
    """Run workers, which serve every running crawl.

    Parameters
    ----------
    processes
        Run this many child processes, and replace any that dies. Without it, this process is the worker.
    """
    config, stop = configure(given), asyncio.Event()
    setup = worker_setup(config, Plugins.load(config.plugins), owns_process=True)
    signals = stop_on_signals(stop)
    async with open_backend(config.redis or DEFAULT_REDIS, processes=processes) as backend:
        backend.server.warn_if_volatile()
        display.say(f"Running {display.counted(processes or 1, 'worker')} for Redis at {backend.server}")
        await backend.run_workers(setup, stop)
    return exit_status(signals)


async def _name_incomplete_crawls(server: RedisClient) -> bool:
    """Returns whether there are any."""
    statuses = [await crawl_status(server, name, domains=0) for name in await Admin(server).names()]
    incomplete = [status for status in statuses if status.incomplete]
    for status in incomplete:
        display.say(f"Crawl {status.id} is incomplete: {status.incomplete_reason}; `crawler resume` goes on.")
    return bool(incomplete)


@with_flags("output_dir", "redis", "compress", "rotate_bytes", "since", "plugins")
async def sink_command(*, until_done: bool = False, **given: Any) -> int:
    """Write every crawl's results to DIR/NAME/.

    Parameters
    ----------
    until_done
        Exit once there is a crawl, and all have ended and are on disk. The status is 3 if one is incomplete.
    """
    config, stop = configure(given), asyncio.Event()
    plugins, signals = Plugins.load(config.plugins), stop_on_signals(stop)
    async with RedisClient(config.redis or DEFAULT_REDIS) as server:
        server.warn_if_volatile()
        await ClusterSink(
            server=server,
            directory=config.output_dir or DEFAULT_OUTPUT_DIR,
            plugins=plugins,
            compress=config.compress,
            rotate_bytes=config.rotate_bytes,
            since=config.since,
            until_done=until_done,
        ).run(stop)
        if until_done and not signals and await _name_incomplete_crawls(server):
            return display.INCOMPLETE_STATUS
    return 130 if signals and until_done else exit_status(signals)
