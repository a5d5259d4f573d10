"""A fault in one crawl costs only that crawl."""

import asyncio
import re

import pytest
import redis

from crawler.errors import ReleaseTooOld
from crawler.frontier import keys
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.scripts import headers
from crawler.frontier.status import crawl_status
from crawler.model import reports
from crawler.model.leases import Demand
from crawler.model.options import Options
from tests.frontier.counters import check_counters
from tests.support.driver import (
    Driver,
    checked,
    discard,
    given_up,
    hop,
    link,
    on_real_redis_only,
    page,
    retry,
)

A = "http://a.test"
PAGES = {f"{A}/{path}" for path in ("", "1", "2", "slow", "moved")}
READ_BY_WORKERS = {
    "frontier", "seen", "results", "stats", "settings", "due", "delayed", "domains", "backlog", "entries",
    "origins", "owners", "trusted", "skipped", "failed", "site_files", "examples", "scope", "coverage",
    "order",
}  # fmt: skip


def outcome(lease):
    if lease.kind == "robots":
        return checked(lease, b"")
    if lease.url == f"{A}/":
        return page(lease, *sorted(PAGES), f"{A}/bad", link("http://b.test/", 1, scope_key="b.test"))
    if lease.url == f"{A}/bad":
        return discard(lease, "timeout")
    if lease.url == f"{A}/slow" and not lease.notes:
        return retry(lease, 0.002, attempts=1)
    if lease.url == f"{A}/moved" and not lease.target:
        return hop(lease, f"{A}/new")
    return page(lease)


async def work(frontier, leases=()):
    """Commits and claims for all crawls in the same exchanges, until none has anything left."""
    async with asyncio.timeout(20):
        while True:
            done = [report for lease in leases for report in outcome(lease)]
            claim = await frontier.client.exchange(done, Demand(9, 9, 0))
            if claim.finished:
                return
            leases = claim.leases
            await asyncio.sleep(0 if leases else 0.002)


async def assert_whole(frontier, name):
    status = await frontier.status(name)
    assert (status.status, status.pages, status.discarded) == ("completed", len(PAGES), 1)
    assert sorted(record.url for record in await frontier.records(name)) == sorted({*PAGES, f"{A}/bad"})


async def start_two(frontier):
    """Both have a page of the same domain in flight, on the same API key."""
    await frontier.redis.hset(keys.account("k1"), "credits", 100)
    await frontier.redis.zadd(keys.ACCOUNTS, {"k1": 1})
    for name in ("bad", "good"):
        await frontier.start(f"{A}/", name=name, account="k1", ignore_robots=False)
    robots = await frontier.claim()
    await frontier.commit([report for lease in robots for report in outcome(lease)])
    leases = await frontier.claim()
    assert len(leases) == 2
    return leases


async def spoil(frontier, key):
    """Gives the key a type that the scripts do not expect of it."""
    await frontier.redis.delete(key)
    await (frontier.redis.set(key, "x") if key.endswith("overflow") else frontier.redis.rpush(key, "x"))


@on_real_redis_only
@pytest.mark.parametrize("key", keys.CRAWL_KEYS)
async def test_a_key_of_the_wrong_type_fails_its_own_crawl_only(frontier, key):
    leases = await start_two(frontier)
    await spoil(frontier, keys.of("bad", key))
    await work(frontier, leases)
    await assert_whole(frontier, "good")
    await check_counters(frontier.redis, "good")
    status = await crawl_status(frontier.server, "bad")
    if key == "site_files" or key not in READ_BY_WORKERS:  # these pages never touch it
        assert status.status == "completed"
    else:
        assert (status.status, status.in_flight) == ("failed", 0)
        assert re.match(r"[\w/]+\.lua:\d+: .*WRONGTYPE", status.error)
    await frontier.admin.delete("bad", force=True)
    assert await frontier.redis.keys(keys.of("bad", "*")) == []


@on_real_redis_only
@pytest.mark.parametrize("key", sorted(READ_BY_WORKERS - {"stats", "site_files"}))
async def test_a_failed_crawl_resumes_whole_once_its_key_is_put_right(frontier, key):
    leases, name = await start_two(frontier), keys.of("bad", key)
    if existed := await frontier.redis.exists(name):
        await frontier.redis.rename(name, "aside")
    await spoil(frontier, name)
    await work(frontier, leases)
    await (frontier.redis.rename("aside", name) if existed else frontier.redis.delete(name))
    assert await frontier.admin.control("bad", "resume") == "running"
    await work(frontier)
    await assert_whole(frontier, "bad")
    await check_counters(frontier.redis, "bad", "good")


@pytest.mark.parametrize("kind", ["pace", "token", "robots"])
async def test_a_domains_shared_key_of_the_wrong_type_is_replaced(frontier, kind):
    leases, identity = await start_two(frontier), (await frontier.admin.get("good")).identity
    await spoil(frontier, keys.robots(identity, A) if kind == "robots" else getattr(keys, kind)("a.test"))
    await work(frontier, leases)
    await assert_whole(frontier, "good")
    await assert_whole(frontier, "bad")
    await check_counters(frontier.redis, "good", "bad")


async def test_the_cause_names_the_line_that_failed(frontier):
    await frontier.start(f"{A}/")
    (lease,) = await frontier.claim()
    await spoil(frontier, keys.of("c", "results"))
    assert (await frontier.commit(page(lease))).lease_lost
    file, line, _ = (await frontier.status()).error.split(":", 2)
    assert file == "lib/crawls.lua"
    assert "XADD" in headers.sources()["lib.crawls"].splitlines()[int(line) - 1]


def unavailable(lease, pause_seconds=0):
    return [reports.DomainHealth(lease, failed_origin=A, pause_seconds=pause_seconds)]


async def test_a_verdict_outranks_the_probe_that_came_with_it(frontier):
    await frontier.start(*(f"{A}/{n}" for n in range(5)))
    for _ in range(2):
        (lease,) = await frontier.claim(1)
        await frontier.commit(unavailable(lease) + retry(lease))
    (lease,) = await frontier.claim(1)
    await frontier.commit(unavailable(lease, 7200) + given_up(lease, A) + discard(lease))
    leases = await frontier.claim()
    assert [(each.kind, each.verdict) for each in leases] == [("page", ("timeout", "silent"))] * 4
    await frontier.commit([report for each in leases for report in discard(each)])
    assert (await frontier.status()).status == "completed"


async def test_four_verdicts_at_once_leave_the_counts_right(frontier):
    await frontier.start(*(f"{A}/{n}" for n in range(9)), max_concurrent_per_domain=4)
    leases = await frontier.claim()
    for lease in leases[:2]:
        await frontier.commit(unavailable(lease))
    for lease in leases:
        await frontier.commit(unavailable(lease, 7200) + given_up(lease, A) + discard(lease))
        await check_counters(frontier.redis, "c")
    await frontier.commit([report for each in await frontier.claim() for report in discard(each)])
    status = await frontier.status()
    assert (status.status, status.discarded) == ("completed", 9)


async def test_a_crawl_from_a_later_release_can_be_seen_and_deleted_but_not_changed(frontier):
    await frontier.start(f"{A}/")
    await frontier.redis.set(keys.of("c", "options"), b'{"telepathy":true}')
    with pytest.raises(ReleaseTooOld, match="telepathy"):
        await frontier.admin.configure("c", Options(max_pages=1))
    assert await frontier.redis.get(keys.of("c", "options")) == b'{"telepathy":true}'
    assert (await frontier.status()).queued == 1
    assert await frontier.admin.control("c", "cancel") == "cancelled"
    await frontier.admin.delete("c")


async def test_a_user_with_no_channels_can_crawl(redis_server):
    redis_server.client.execute_command("ACL", "SETUSER", "default", "resetchannels")
    async with RedisClient(redis_server.url) as client:
        frontier = Driver(client)
        await frontier.client.connect()
        await frontier.start(*(f"http://{n}.test/" for n in range(8)))
        await client.redis.set(keys.idle(""), "another worker")
        assert len(await frontier.claim()) == 4
        await frontier.client.aclose()


async def test_only_what_can_pass_is_an_outage(redis_server):
    async with RedisClient(redis_server.url) as client:
        await client.redis.set("text", "x")
        with pytest.raises(redis.ResponseError) as caught:
            await client.redis.hgetall("text")
        assert not isinstance(caught.value, OUTAGE)
        await client.redis.config_set("min-replicas-to-write", 1)
        with pytest.raises(OUTAGE, match="NOREPLICAS"):
            await Driver(client).start(f"{A}/")
