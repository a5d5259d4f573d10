"""Tokens, slots, turns and robots.txt."""

import time

from crawler.frontier.client import RedisFrontier
from crawler.model import reports
from crawler.model.leases import Demand, Pace
from tests.support.driver import checked, discard, given_up, page, retry

A, B = "http://example.org", "http://b.test"


def sent(lease):
    lease.sent = True
    return [reports.RequestSent(lease)]


def failed(lease):
    health = reports.DomainHealth(lease, failed_origin=A, pause_seconds=0, pace=None)
    return [health, *retry(lease)]


async def test_the_delay_runs_from_the_send_and_covers_subdomains(frontier):
    await frontier.start("http://a.example.com/", "https://b.example.com:8443/", min_delay_seconds=60)
    (lease,) = await frontier.claim()
    assert await frontier.claim() == []
    await frontier.commit(sent(lease) + page(lease))
    assert 55_000 < await frontier.redis.pttl("crawler:token:example.com") <= 60_001
    claim = await frontier.client.exchange([], Demand(9, 9, 0))
    assert (claim.leases, claim.finished) == ([], False)
    assert (await frontier.status()).domains[0].waits_for == "delay"


async def test_a_token_that_was_not_used_comes_back(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", min_delay_seconds=60)
    await frontier.commit(discard(*await frontier.claim(), "robots_disallowed"))
    assert len(await frontier.claim()) == 1


async def test_a_lapsed_lease_may_just_have_sent(frontier):
    await frontier.start(f"{A}/", min_delay_seconds=60)
    await frontier.lapse(*await frontier.claim())
    assert await frontier.claim() == []


async def test_jitter_only_adds(frontier):
    await frontier.start(*(f"http://{n}.test/" for n in range(20)), min_delay_seconds=100, jitter=0.5)
    for lease in await frontier.claim():
        await frontier.commit(sent(lease))
    left = [await frontier.redis.pttl(f"crawler:token:{n}.test") for n in range(20)]
    assert 95_000 < min(left) < max(left) - 10_000 < 140_001


async def test_between_two_crawls_the_larger_delay_holds_either_way(frontier):
    await frontier.start(f"{A}/", name="hasty")
    (lease,) = await frontier.claim()
    await frontier.start(f"{A}/", f"{B}/", name="calm", min_delay_seconds=60)
    (other,) = await frontier.claim()
    assert other.domain == "b.test"
    await frontier.commit(sent(lease) + page(lease, f"{B}/") + sent(other) + page(other))
    assert await frontier.claim() == []


async def test_between_two_crawls_the_smaller_concurrency_holds(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", name="narrow", max_concurrent_per_domain=1)
    assert len(await frontier.claim()) == 1
    await frontier.start(f"{A}/1", f"{A}/2", name="wide", max_concurrent_per_domain=9)
    assert await frontier.claim() == []


async def test_crawls_take_turns_on_a_shared_domain(frontier):
    for name, delay in (("c", 0), ("d", 0.01), ("e", 0.02)):
        seeds = [f"{A}/{n}" for n in range(10)]
        await frontier.start(*seeds, name=name, min_delay_seconds=delay, max_concurrent_per_domain=1)
    order = []
    while len(order) < 13:
        (lease,) = await frontier.claim_soon()
        order.append(lease.crawl)
        await frontier.commit(sent(lease) + page(lease))
    assert order[1:] == order[1:4] * 4  # the first claim finds no line yet
    assert set(order) == {"c", "d", "e"}


async def test_a_paused_crawl_gives_up_its_turn(frontier):
    for name in "cd":
        await frontier.start(f"{A}/1", f"{A}/2", name=name, max_concurrent_per_domain=1)
    (lease,) = await frontier.claim()
    await frontier.admin.control("d" if lease.crawl == "c" else "c", "pause")
    await frontier.commit(page(lease))
    assert [each.crawl for each in await frontier.claim()] == [lease.crawl]


async def test_a_small_crawl_is_not_stuck_behind_a_broad_one(frontier):
    await frontier.start(*(f"http://{n}.test/" for n in range(200)), name="broad")
    await frontier.start(f"{A}/", name="small")
    assert "small" in {lease.crawl for lease in await frontier.claim(4)}


async def test_a_pause_holds_the_domain_for_every_crawl(frontier):
    await frontier.start(f"{A}/")
    (lease,) = await frontier.claim()
    started = time.monotonic()
    health = reports.DomainHealth(lease, failed_origin="", pause_seconds=0.2, pace=Pace(0.01))
    await frontier.commit([health, *page(lease)])
    await frontier.start(f"{A}/", name="d")
    (lease,) = await frontier.claim_soon()
    assert time.monotonic() - started >= 0.199
    assert (lease.pace, lease.holds_token) == (Pace(0.01), True)


async def test_robots_txt_goes_first_and_its_delay_wins(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", ignore_robots=False)
    (robots,) = await frontier.claim()
    assert (robots.kind, robots.url, (await frontier.status()).in_flight) == ("robots", A, 0)
    await frontier.commit(checked(robots, b"Crawl-delay: 60", crawl_delay_seconds=60))
    (lease,) = await frontier.claim()
    identity = (await frontier.admin.get("c")).identity
    assert await frontier.admin.robots_txt(identity, A, lease.robots_digest) == b"Crawl-delay: 60"
    await frontier.commit(sent(lease))
    assert await frontier.redis.pttl("crawler:token:example.org") > 55_000


async def test_a_silent_origin_is_probed_and_then_given_up_whole(frontier):
    await frontier.start(*(f"{A}/{n}" for n in range(50)), "http://www.example.org/")
    for _ in range(3):
        await frontier.commit(failed(*await frontier.claim(1)))
    (probe,) = await frontier.claim()
    assert (probe.kind, probe.failing) == ("probe", True)
    await frontier.commit(given_up(probe, A) + checked(probe))
    assert [lease.verdict for lease in await frontier.claim()] == [("timeout", "silent")] * 50 + [None]


async def test_failing_domains_get_only_the_room_offered_to_them(frontier):
    await frontier.start(f"{A}/")
    await frontier.commit(failed(*await frontier.claim()))
    await frontier.start(f"{B}/")
    claim = await frontier.client.exchange([], Demand(9, 0, 0))
    assert [lease.domain for lease in claim.leases] == ["b.test"]


async def test_a_busy_worker_leaves_half_for_an_idle_one_until_it_comes(frontier):
    idle = RedisFrontier(frontier.server)
    await idle.connect()
    await frontier.start(*(f"http://{n}.test/" for n in range(8)))
    await frontier.admin.control("c", "pause")
    await frontier.redis.set("crawler:_idle", idle.worker_id)  # with no expiry, however slow this machine is
    await frontier.admin.control("c", "resume")
    held = 0
    for _ in range(5):
        held += len((await frontier.client.exchange([], Demand(99, 99, held))).leases)
    assert held in (4, 5)  # a domain that has just been emptied may still count as due
    assert len((await idle.exchange([], Demand(99, 99, 0))).leases) == 8 - held
    assert not await frontier.redis.exists("crawler:_idle")
    await idle.aclose()
