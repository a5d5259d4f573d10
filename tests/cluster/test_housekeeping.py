"""The cron job that every worker shares."""

import asyncio

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient
from crawler.tasks import background
from crawler.worker.jobs import housekeeping_settings, serve_queue


async def test_the_cron_job_goes_through_its_queue_and_deletes_a_forgotten_crawl(site, cluster, redis_server):
    await asyncio.to_thread(cluster.run, "enqueue", site.url())
    redis_server.client.zadd(keys.TRANSIENT, {"default": 1})
    async with RedisClient(redis_server.url) as client:
        settings = housekeeping_settings(client) | {"poll_delay": 0.05}
        settings["cron_jobs"][0].run_at_startup = True
        async with background(serve_queue(redis_server.url, settings)), asyncio.timeout(20):
            while redis_server.client.exists(keys.of("default", "settings")):
                await asyncio.sleep(0.05)
    assert redis_server.client.zscore(keys.CRAWLS, "default") is None
