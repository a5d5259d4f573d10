"""A real Chromium with a Redis of its own, and a site whose answers each URL's query describes."""

import asyncio
import gzip
from contextlib import aclosing, asynccontextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from crawler.browser.chromium import Browser
from crawler.browser.programs import available
from crawler.browser.rendering import RenderJob
from crawler.content.document import Document
from crawler.fetch.network import NetworkTransport
from crawler.frontier.connection import RedisClient
from crawler.frontier.loans import SlotLoans
from crawler.frontier.shared_assets import SharedAssets
from tests.support.processes import RedisServer

HELPERS = """<!doctype html><title>t</title><body><script>
const show = text => document.body.append(Object.assign(document.createElement('p'), {textContent: text}));
const get = (url, options) => fetch(url, options).then(r => r.text()).then(show, () => show('failed'));
</script>"""


class Site:
    def __init__(self):
        self.requests, self.active, self.most_active = [], 0, 0
        self.url = ""

    async def answer(self, request):
        self.requests.append(request)
        query = request.query
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            await asyncio.sleep(float(query.get("sleep", 0)))
        finally:
            self.active -= 1
        if "to" in query:
            return web.Response(status=302, headers={"location": query["to"], "set-cookie": "hop=1"})
        body = await request.read() or query.get("say", "").encode() * int(query.get("times", 1))
        kind = "text/html" if body.startswith(b"<") else "text/javascript"
        headers = {"content-encoding": "gzip", "content-type": f"{kind}; charset=utf-8"}
        return web.Response(body=gzip.compress(body), headers=headers)

    def paths(self):
        return sorted(request.path for request in self.requests)

    def job(self, script="", markup="", **changes):
        usual = {
            "crawl_id": "c1",
            "url": self.url + "/page",
            "status": 200,
            "headers": [("content-type", "text/html; charset=latin-1"), ("content-encoding", "gzip")],
            "html": f"{HELPERS}{markup}<script>{script}</script>",
            "user_agent": "TestBot/1",
            "secret_headers": {},
            "private_host": "127.0.0.1",
            "allow_private": False,
            "proxy": None,
            "wait_seconds": 0,
            "timeout_seconds": 30,
            "max_bytes": 100_000,
            "concurrency": 2,
        }
        return RenderJob(**usual | changes)


@asynccontextmanager
async def serving():
    site = Site()
    async with RawTestServer(site.answer) as server:
        site.url = f"http://127.0.0.1:{server.port}"
        yield site


@asynccontextmanager
async def browsing():
    with RedisServer() as redis:
        async with (
            RedisClient(redis.url) as server,
            NetworkTransport() as network,
            aclosing(Browser(SlotLoans(server), SharedAssets(server))) as browser,
        ):
            yield SimpleNamespace(
                render=lambda job, transport=network: browser.render(job, transport),
                stop_when_idle=browser.stop_when_idle,
            )


# A module of tests that share one browser imports the two fixtures, and takes these as its `pytestmark`.
IN_ONE_BROWSER = [
    pytest.mark.skipif(not available(), reason="needs Chromium"),
    pytest.mark.asyncio(loop_scope="module"),
]


@pytest_asyncio.fixture(name="site", loop_scope="module")
async def site_fixture():
    async with serving() as site:
        yield site


@pytest_asyncio.fixture(name="browser", loop_scope="module", scope="module")
async def browser_fixture():
    async with browsing() as browser:
        yield browser


def shown(rendered):
    assert rendered.error is None
    return [each.text for each in Document(rendered.html, "http://a.test/").tree.select("p")]


def descendants():
    return set(psutil.Process().children(recursive=True))


async def all_exit(processes):
    async with asyncio.timeout(30):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    await asyncio.sleep(0.05)
