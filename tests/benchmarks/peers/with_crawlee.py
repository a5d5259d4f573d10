"""Crawlee, with its queue in memory and sessions and logging off."""

import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

from tests.benchmarks.peers.job import REQUESTS_AT_ONCE, Job


async def crawl(job):
    async def handle(context):
        selector, body = context.selector, await context.http_response.read()
        await context.add_requests(
            job.store(context.request.url, body.decode(errors="replace"), selector.root)
        )

    at_once = dict.fromkeys(("min_concurrency", "desired_concurrency", "max_concurrency"), REQUESTS_AT_ONCE)
    await ParselCrawler(
        request_handler=handle,
        concurrency_settings=ConcurrencySettings(**at_once),
        storage_client=MemoryStorageClient(),
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    ).run(job.seeds)


if __name__ == "__main__":
    with Job() as job:
        uvloop.run(crawl(job))
