"""An API key may slow itself down at a domain, and no other key."""

import pytest

from crawler.frontier import keys
from crawler.model import reports
from tests.support.driver import page, retry

A = "http://example.org"


async def start(frontier, name, account, pages=3, **options):
    server = {"common_delay_seconds": 0, "common_concurrency": 2}
    seeds = [f"{A}/{name}{number}" for number in range(pages)]
    await frontier.start(*seeds, name=name, account=account, **server | options)


def sent(lease):
    lease.sent = True
    return [reports.RequestSent(lease)]


def crawls_of(leases):
    return [lease.crawl for lease in leases]


async def test_a_keys_longer_delay_binds_its_own_slow_crawls_only(frontier):
    await start(frontier, "slow", "k1", min_delay_seconds=60)
    (lease,) = await frontier.claim()
    assert lease.holds_token
    await frontier.commit(sent(lease) + page(lease))
    await start(frontier, "also-slow", "k1", min_delay_seconds=60)
    await start(frontier, "other", "k2")
    assert crawls_of(await frontier.claim()) == ["other", "other"]
    assert 55_000 < await frontier.redis.pttl(keys.token("example.org@k1")) <= 60_001
    [domain] = (await frontier.status("slow")).domains
    assert (domain.waits_for, domain.delay_seconds) == ("delay", 60)


@pytest.mark.parametrize("first_delay", [10, 60])
async def test_the_servers_delay_binds_every_key(frontier, first_delay):
    await start(frontier, "first", "k1", min_delay_seconds=first_delay, common_delay_seconds=10)
    (lease,) = await frontier.claim()
    await frontier.commit(sent(lease) + page(lease))
    await start(frontier, "other", "k2", min_delay_seconds=10, common_delay_seconds=10)
    assert await frontier.claim() == []
    assert 5_000 < await frontier.redis.pttl(keys.token("example.org")) <= 10_001


async def test_a_keys_slow_crawls_take_turns(frontier):
    for name in ("a", "b"):
        await start(frontier, name, "k1", min_delay_seconds=0.02)
    served = []
    for _ in range(6):
        (lease,) = await frontier.claim_soon()
        await frontier.commit(sent(lease) + page(lease))
        served.append(lease.crawl)
    assert set(served[:3]) == {"a", "b"}


async def test_a_keys_smaller_concurrency_leaves_the_other_slot_to_others(frontier):
    await start(frontier, "narrow", "k1", max_concurrent_per_domain=1)
    (held,) = await frontier.claim()
    await start(frontier, "other", "k2")
    (lease,) = await frontier.claim()
    await frontier.commit(page(lease))
    assert crawls_of([lease, *await frontier.claim()]) == ["other", "other"]
    await frontier.commit(page(held))
    assert len(await frontier.claim()) == 1  # the server's limit is 2


async def test_a_key_whose_requests_hang_is_left_one_slot(frontier):
    await start(frontier, "hanging", "k1")
    for lease in await frontier.claim():
        health = reports.DomainHealth(lease, failed_origin=A, pause_seconds=0, pace=None)
        await frontier.commit([health, *retry(lease)])
    assert crawls_of(await frontier.claim()) == ["hanging"]
    await start(frontier, "other", "k2")
    assert crawls_of(await frontier.claim()) == ["other"]


async def test_a_lapsed_lease_gives_back_its_keys_slot(frontier):
    await start(frontier, "narrow", "k1", max_concurrent_per_domain=1)
    await frontier.lapse(*await frontier.claim())
    assert len(await frontier.claim()) == 1
