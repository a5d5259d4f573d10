"""A crawl that failed reads as a failure, with its cause, wherever it is shown."""

import asyncio

from crawler.cli import display
from crawler.frontier.admin import Admin
from crawler.frontier.status import crawl_status


async def test_a_failed_crawl_shows_its_cause(offline, service, redis_server, cli):
    name = (await offline.post("/crawl", json={"url": "http://127.0.0.1/"})).json()["id"]
    await Admin(service.server).fail(name, "it ran past `max_pages`")

    for path, key in (("/crawl", "error"), ("/v1/crawl", "error"), ("/v2/crawl", "warning")):
        reply = (await offline.get(f"{path}/{name}")).json()
        assert (reply["status"], reply[key]) == ("failed", "the crawl failed: it ran past maxPages")

    shown = await asyncio.to_thread(cli.run, "status", name, "--redis", redis_server.url)
    first = shown.stdout.splitlines()[0]
    assert first.startswith(f"{name}: failed at ") and first.endswith(": it ran past --max-pages")
    summary = display.summary(await crawl_status(service.server, name), None, 1)
    assert summary[0].startswith("Stopped after 1.0 s: it failed: it ran past")

    resumed = (await offline.post(f"/crawl/{name}/resume")).json()
    assert resumed["status"] in ("pending", "running") and resumed["error"] is None
