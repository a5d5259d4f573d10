"""One worker: the pull loop, the arq job queues, and the thread that keeps its leases."""

import asyncio
import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx

from crawler.fetch.network import ForeignTransport, NetworkTransport
from crawler.fetch.tracing import traced
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.plugins.loading import Plugins
from crawler.visit.crawl import Services
from crawler.worker.claim_loop import ClaimLoop
from crawler.worker.jobs import Jobs
from crawler.worker.renewal import LeaseRenewer

DRAIN_SECONDS = 3


def _transport(parts: Plugins, cache_dir: Path | None) -> httpx.AsyncBaseTransport:
    """The cache is outermost, so that a hit makes no span and takes no token."""
    transport = traced(ForeignTransport(parts.transport) if parts.transport else NetworkTransport())
    if parts.cache:
        return parts.cache.wrap(transport)
    if cache_dir:
        from crawler.fetch.cache import DiskCache

        return DiskCache(cache_dir).wrap(transport)
    return transport


async def _listen(server: RedisClient, puller: ClaimLoop) -> None:
    """Look for work as soon as there is some, rather than at the next poll."""
    while True:
        with contextlib.suppress(*OUTAGE):
            async with server.redis.pubsub() as news:
                await news.subscribe(keys.WAKE)
                while True:
                    if await news.get_message(timeout=10):
                        puller.wake()
        await asyncio.sleep(1)


async def run_worker(
    server: RedisClient,
    stop: asyncio.Event,
    *,
    concurrency: int,
    parts: Plugins,
    cache_dir: Path | None = None,
    secrets: Mapping[str, Any] | None = None,
    worker_id: str = "",
    owns_process: bool = False,
) -> None:
    """Serve every running crawl. On `stop`, give requests in flight a few seconds and hand back the rest.

    If any part of the worker dies, so does the rest: a worker never looks healthy while doing nothing.
    """
    transport = _transport(parts, cache_dir)
    jobs = Jobs(server, transport, secrets or {})
    frontier = RedisFrontier(server, worker_id)
    puller = ClaimLoop(frontier, Services(Admin(server), transport, jobs, parts, secrets or {}), concurrency)
    keeper = LeaseRenewer(server, frontier.worker_id, puller, jobs.queues, owns_process=owns_process)
    keeper.start()
    pulling = asyncio.create_task(puller.run())
    tasks: list[asyncio.Future[Any]] = [pulling, keeper.failure]
    tasks += map(asyncio.create_task, (jobs.serve(), _listen(server, puller), stop.wait()))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
        puller.stop()
        await asyncio.wait([pulling], timeout=DRAIN_SECONDS)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await puller.drop_all()
        with contextlib.suppress(*OUTAGE):
            async with asyncio.timeout(1):
                await frontier.hand_back()
        await keeper.stop()
        await frontier.aclose()
        await transport.aclose()
