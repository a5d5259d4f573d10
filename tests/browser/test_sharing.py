"""What renders share, without a browser: places, a domain's slots, and cached scripts."""

import asyncio
import os

import pytest

from crawler.browser import assets
from crawler.browser.assets import AssetCache, Subresponse
from crawler.frontier import shared_assets
from crawler.frontier.connection import RedisClient
from crawler.frontier.loans import SlotLoans
from crawler.frontier.shared_assets import SharedAssets
from crawler.visit.turns import FairPlaces


@pytest.fixture
async def server(redis_server):
    async with RedisClient(redis_server.url) as server:
        yield server


async def test_keys_take_turns_however_many_crawls_one_has():
    places, order = FairPlaces(2), []

    async def render(account, crawl):
        async with places.place(account, crawl):
            order.append(account)
            await asyncio.sleep(0)

    busy = [render("busy", f"crawl{number % 50}") for number in range(250)]
    await asyncio.gather(*busy, *(render("other", "scrape") for _ in range(3)))
    assert order[2] == "other" and order[:10].count("other") == 3 and len(order) == 253


async def test_a_cancelled_wait_costs_no_place():
    places = FairPlaces(1)
    async with places.place(None, "a"):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0), places.place(None, "a"):
                pass
    async with places.place(None, "a") as is_first:
        assert is_first


async def test_a_dead_workers_slot_comes_back(server):
    await server.run("borrow_slot", domain="a.test", loan_id="dead", concurrency=1, seconds=0.2)
    async with SlotLoans(server).borrow("a.test", concurrency=1, seconds=9, is_own=True) as pause:
        assert pause
        assert b"dead" not in await server.redis.get("crawler:_pace:a.test")


async def test_a_long_pause_refuses_requests_on_every_worker(server):
    async with SlotLoans(server).borrow("a.test", concurrency=2, seconds=9, is_own=False) as pause:
        pause(600)
    async with SlotLoans(server).borrow("a.test", concurrency=2, seconds=9, is_own=True) as pause:
        assert pause is None


def answering(fetches, status=200, headers=(), size=1):
    async def fetch():
        fetches.append(1)
        await asyncio.sleep(0.01)
        return Subresponse(status, list(headers), os.urandom(size))

    return fetch


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (200, [], 1),
        (200, [("Cache-Control", "no-cache")], 1),
        (200, [("Cache-Control", "no-store")], 4),
        (200, [("Vary", "Accept, Cookie")], 4),
        (200, [("Content-Type", "text/html")], 4),
        (302, [], 4),
        (302, [("Cache-Control", "public, max-age=60")], 1),
        (503, [], 4),
    ],
)
async def test_what_workers_fetch_once(server, status, headers, expected):
    fetches, workers = [], [AssetCache(SharedAssets(server)) for _ in range(2)]
    fetch = answering(fetches, status, [*headers, ("Set-Cookie", "a=1")])
    answers = await asyncio.gather(*(worker.get("script", fetch, 60) for worker in workers * 2))
    assert len(fetches) == sum(("Set-Cookie", "a=1") in answer.headers for answer in answers) == expected


async def test_the_caches_are_bounded(server, monkeypatch):
    monkeypatch.setattr(assets, "MOST_BYTES", 100_000)
    monkeypatch.setattr(shared_assets, "MOST_BYTES", 100_000)
    fetches, cache = [], AssetCache(SharedAssets(server))
    for name in [
        *range(20),
        19,
        0,
        10,
    ]:  # the last is in this worker, the first in Redis, the tenth in neither
        await cache.get(str(name), answering(fetches, size=20_000), 60)
    assert len(fetches) == 21
    assert sum([await server.redis.strlen(key) for key in await server.redis.keys("*_asset:*")]) <= 100_000
