"""Which worker serves which crawl, and what a crawl keeps for its workers."""

import asyncio

from crawler.frontier.client import RedisFrontier
from crawler.frontier.results import ResultStream
from crawler.model.leases import Demand
from crawler.model.options import Options
from tests.support.driver import page, retry

A, B = "http://a.test", "http://b.test"


def crawls(leases):
    return {lease.crawl for lease in leases}


async def test_a_callers_worker_serves_only_its_own_crawls(frontier):
    for number in range(40):
        await frontier.start(f"http://{number}.test/", name=f"other{number}")
    await frontier.start(f"{A}/", name="mine")
    assert await frontier.claim(only_crawls=()) == []
    (lease,) = await frontier.claim(only_crawls=("mine", "gone"))
    claim = await frontier.client.exchange(page(lease), Demand(9, 9, 0, only_crawls=("mine",)))
    assert (lease.crawl, claim.leases, claim.wait_seconds, claim.finished) == ("mine", [], 60, True)


async def test_declined_crawls_neither_hide_the_others_nor_make_a_worker_spin(frontier):
    for number in range(40):
        await frontier.start(f"http://{number}.test/", name=f"other{number}")
    await frontier.start(f"{A}/", name="plain")
    declined = tuple([(await frontier.admin.get(f"other{number}")).version for number in range(40)])
    assert crawls(await frontier.claim(declined_versions=declined)) == {"plain"}
    claim = await frontier.client.exchange([], Demand(9, 9, 1, declined_versions=declined))
    assert (claim.leases, claim.wait_seconds) == ([], 60)
    await frontier.start(name="other7", max_retries=1)
    assert crawls(await frontier.claim(declined_versions=declined)) == {"other7"}


async def test_a_reserved_crawl_is_served_only_by_name_until_it_is_released(frontier):
    await frontier.start(f"{A}/", f"{B}/", reserved=True)
    claim = await frontier.client.exchange([], Demand(9, 9, 0))
    assert (claim.leases, claim.wait_seconds) == ([], 60)
    assert len(await frontier.claim(1, only_crawls=("c",))) == 1
    await frontier.start(max_retries=1)
    assert await frontier.claim() == []
    await frontier.start(reserved=False)
    assert len(await frontier.claim()) == 1


async def test_a_crawl_whose_caller_is_away_loses_its_place_in_a_domains_line(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", max_concurrent_per_domain=1)
    (lease,) = await frontier.claim(1)
    await frontier.start(f"{A}/1", name="away", reserved=True)
    assert await frontier.claim(only_crawls=("away",)) == []
    await frontier.commit(page(lease))
    (lease,) = await frontier.claim_soon()
    await frontier.commit(page(lease))
    assert crawls(await frontier.claim_soon(only_crawls=("away",))) == {"away"}


async def test_nothing_is_left_for_an_idle_worker_that_would_not_take_it(frontier):
    idle = RedisFrontier(frontier.server)
    await idle.connect()
    await frontier.start(*(f"http://{n}.test/" for n in range(8)))
    await idle.exchange([], Demand(9, 9, 0, only_crawls=("another",)))
    assert len(await frontier.claim()) == 8
    await idle.aclose()


async def test_plugins_stay_with_a_crawl_and_reach_its_sink(frontier):
    await frontier.admin.configure("c", Options(), plugins=("a:One", "b.c:Two"))
    crawl, _ = await frontier.admin.configure("c", Options(max_pages=3))
    channel = await frontier.server.channel()
    assert crawl.plugins == (await ResultStream.attach(channel, "c")).plugins == ("a:One", "b.c:Two")
    await channel.aclose()
    assert (await frontier.admin.configure("c", Options(), plugins=()))[0].plugins == ()


async def test_a_failed_crawl_has_ended_and_can_be_resumed(frontier):
    await frontier.start(f"{A}/")
    await frontier.admin.fail("c", "no such plug-in")
    status = await frontier.status()
    assert (status.status, status.error, status.ended) == ("failed", "no such plug-in", True)
    assert await frontier.claim() == []
    await frontier.admin.control("c", "resume")
    assert (len(await frontier.claim()), (await frontier.status()).error) == (1, None)


async def test_why_a_crawl_was_declined_shows_until_another_worker_serves_it(frontier):
    await frontier.start(f"{A}/")
    (lease,) = await frontier.claim()
    await frontier.admin.decline("c", "a worker is too old")
    await frontier.commit(retry(lease))
    async with asyncio.timeout(20):
        while (await frontier.status()).limited_by != "a worker is too old":
            await asyncio.sleep(0.05)
    await frontier.claim()
    assert (await frontier.status()).limited_by != "a worker is too old"


async def test_a_crawl_that_follows_ranks_does_not_wait_for_a_depth_to_end(frontier):
    await frontier.start(f"{A}/1", f"{A}/2")
    first, _ = await frontier.claim()
    await frontier.admin.follow_ranks("c")
    await frontier.start(max_retries=1)
    await frontier.commit(page(first, f"{A}/deep"))
    assert [lease.url for lease in await frontier.claim()] == [f"{A}/deep"]
