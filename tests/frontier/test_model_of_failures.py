"""Two crawls on the same failing sites, in seeded random orders, with every counter checked at each step."""

import asyncio
import random

import pytest

from crawler.frontier import keys
from crawler.model import reports
from crawler.model.leases import SITEMAP_RANK, Pace
from crawler.model.records import Record
from crawler.urls.parts import site_of
from tests.frontier.counters import check_counters
from tests.support.driver import checked, discard, given_up, hop, link, on_real_redis_only, page, retry

URLS = [f"http://{host}/{n}.html" for host in ("a.test", "b.test") for n in range(8)]


def outcome(chance, lease):
    origin = site_of(lease.target or lease.url + "/").origin
    if lease.kind == "page":
        sitemap = link(f"{origin}/sitemap.xml", 0, rank=SITEMAP_RANK)
        success, failure = page(lease, sitemap, *chance.sample(URLS, 4)), discard(lease, "timeout")
    elif lease.kind == "sitemap":
        failure = [reports.SitemapRead(lease, Record("sitemap", lease.url, {}).pack())]
        success = [reports.LinksFound(lease, [link(url, 1) for url in chance.sample(URLS, 3)]), *failure]
    else:
        success, failure = checked(lease, b""), given_up(lease, lease.url) + checked(lease)
        if lease.target:
            success[0].domain = failure[1].domain = site_of(lease.url + "/").domain
    down = [reports.DomainHealth(lease, failed_origin=origin, pause_seconds=chance.choice([0, 0.002]))]
    event = chance.random()
    if lease.verdict:
        return failure
    if lease.needs_address:
        return [reports.AddressFound(lease, origin=origin, address="192.0.2.1")]
    if event < 0.05:
        return [
            reports.FailedLocally(lease, reason="no route", longest_pause_seconds=0, patience_seconds=999)
        ]
    if event < 0.45:
        return down + retry(lease, chance.choice([0, 0.002]))
    if event < 0.48:
        return down + given_up(lease, origin) + failure
    if event < 0.56 and not lease.target:
        return hop(lease, chance.choice(URLS))
    if event < 0.7:
        return [reports.DomainHealth(lease, pace=Pace(chance.choice([0, 0.001]), 3)), *success]
    return [reports.RequestSent(lease), reports.SlotReleased(lease), *success]


@on_real_redis_only
@pytest.mark.parametrize("seed", range(4))
async def test_counters_equal_their_sets_and_both_crawls_end(frontier, seed):
    chance, held = random.Random(seed), []
    pace = {"min_delay_seconds": 0.001, "max_requests_per_address": 100} if seed % 2 else {}
    if seed % 4 < 2:  # the key has a pace of its own
        pace |= {"common_delay_seconds": 0, "common_concurrency": 3}
    await frontier.redis.hset(keys.account("k1"), "credits", 1000)
    for name in "cd":
        await frontier.start(*URLS[::3], name=name, account="k1", ignore_robots=False, **pace)
    async with asyncio.timeout(100):
        while not all([(await frontier.status(name)).ended for name in "cd"]):
            event = chance.random()
            if event < 0.35 or not held:
                held += await frontier.claim(chance.randint(1, 6))
            elif event < 0.93:
                lease = held.pop(chance.randrange(len(held)))
                lease.sent = True
                if (await frontier.commit(outcome(chance, lease))).duplicate_of:
                    await frontier.commit(discard(lease, "duplicate"))
            elif event < 0.97:
                await frontier.lapse(held.pop(0))
            else:  # a new seed lifts its origin's verdict, perhaps while a probe is still about
                await frontier.start(chance.choice(URLS), name=chance.choice("cd"))
            await check_counters(frontier.redis, "c", "d")
    pages = 0
    for name in "cd":
        status = await frontier.status(name)
        records = [record for record in await frontier.records(name) if record.kind != "sitemap"]
        stored = [record.url for record in records if record.kind == "page"]
        assert (status.status, status.error, status.queued) == ("completed", None, 0)
        assert len(stored) == len(set(stored)) == status.pages
        assert len({record.url for record in records}) == status.discovered  # a discard may have been retried
        pages += status.pages
    assert int(await frontier.redis.hget(keys.account("k1"), "credits")) == 1000 - pages
