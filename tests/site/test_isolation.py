"""One crawl's trouble, with real workers."""

import asyncio
import re

from crawler.frontier import keys
from tests.support.crawling import crawl_into
from tests.support.processes import lines
from tests.support.site import html, in_turn, status


async def test_a_long_retry_after_stops_the_crawl_though_a_probe_is_due(site, tmp_path):
    down = in_turn(status(502), status(502), status(503, Retry_After="7200"))
    for number in range(5):
        site[f"/{number}"] = down
    async with asyncio.timeout(60):
        seeds = [site.url(f"/{number}") for number in range(5)]
        crawled = await crawl_into(tmp_path / "out", *seeds, max_concurrent_per_domain=1)
    assert crawled.outcomes == {f"/{number}": "discarded_after_retries" for number in range(5)}


def test_a_broken_crawl_fails_and_another_on_its_site_is_whole(site, cluster, redis_server):
    site["/"], site["/a"] = html("/a"), html()
    for name in ("bad", "good"):
        cluster.run("enqueue", site.url(), "--crawl", name, "--min-delay-seconds=0", "--render=http")
    redis_server.client.set(keys.of("bad", "owners"), "not a hash")
    worker = cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done", status=None, timeout=60)
    state, cause = redis_server.client.hmget(keys.of("bad", "stats"), "status", "error")
    assert state == b"failed"
    assert re.match(rb"lib/owners\.lua:\d+: WRONGTYPE", cause)
    assert len(lines(cluster.folder / "out" / "good" / "pages.jsonl")) == 2
    assert "waiting for Redis" not in worker.log.read_text()
