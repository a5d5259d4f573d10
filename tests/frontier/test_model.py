"""The frontier against a simple model, under seeded random orders of events."""

import random
import re
from collections import Counter

import pytest

from crawler.frontier import keys
from crawler.model.reports import Prefetched
from crawler.urls.parts import site_of
from tests.frontier.counters import check_counters
from tests.support.driver import LOST, checked, discard, hop, link, on_real_redis_only, page, retry


class Web:
    """Some URLs are broken, some redirect to a page, and the rest have links."""

    def __init__(self, chance, domains):
        urls = [f"http://d{chance.randrange(domains)}.test/{n}.html" for n in range(30)]
        self.seeds, self.broken = urls[:2], set(chance.sample(urls[2:], 3))
        sources = chance.sample(sorted(set(urls) - self.broken), 4)
        self.redirects = {
            url: chance.choice(sorted(set(urls) - self.broken - set(sources))) for url in sources
        }
        self.links = {url: chance.sample(urls, 3) for url in urls}

    def depths(self):
        """The model: a plain breadth-first search, giving each page's final URL and depth."""
        found, level, depth = {}, self.seeds, 0
        while level:
            fresh = {self.redirects.get(url, url) for url in level} - self.broken - found.keys()
            found |= dict.fromkeys(fresh, depth)
            level, depth = [link for url in fresh for link in self.links[url]], depth + 1
        return found


async def stall(frontier):
    """As if every domain had waited long for its current depth, so that later pages are prefetched."""
    for domain, row in (await frontier.redis.hgetall(keys.of("c", "domains"))).items():
        if b"@stalled_at=" in row:
            await frontier.redis.hset(
                keys.of("c", "domains"), domain, re.sub(rb"@stalled_at=\d+", b"@stalled_at=1", row)
            )
            await frontier.redis.zadd(keys.of("c", "due"), {domain: 1})
            await frontier.redis.zadd(keys.READY, {"c": 1}, xx=True)


async def work_on(frontier, web, lease, stored):
    url = lease.target or lease.url
    assert lease.recording in (None, url.encode())
    if lease.kind == "robots":
        await frontier.commit(checked(lease, b""))
    elif lease.kind == "prefetch":
        links = [link(each, lease.depth + 1) for each in web.links[url]]
        await frontier.commit([Prefetched(lease, recording=url.encode(), links=links)])
    elif url in web.broken:
        await frontier.commit(discard(lease))
    elif url in web.redirects:
        await frontier.commit(hop(lease, web.redirects[url]))
    elif (await frontier.commit(page(lease, *web.links[url]))).duplicate_of:
        await frontier.commit(discard(lease, "duplicate"))
    elif (await frontier.status()).pages > len(stored):  # or it stepped back for the target's own entry
        assert url not in stored
        stored[url] = lease.depth


@on_real_redis_only
@pytest.mark.parametrize("seed", range(12))
async def test_any_order_of_events_ends_with_the_models_pages(frontier, seed):
    chance = random.Random(seed)
    domains, concurrency = chance.choice([1, 1, 4]), chance.randint(1, 4)
    limits = [{}, {}, {"max_pages": 7}, {"max_pages_per_domain": 3}, {"max_concurrent_requests": 2}, {}][
        seed % 6
    ]
    web = Web(chance, domains)
    await frontier.start(*web.seeds, max_concurrent_per_domain=concurrency, ignore_robots=False, **limits)
    held, stale, stored = [], [], {}

    for _ in range(5000):
        event = chance.random()
        if event < 0.35 or not held:
            await stall(frontier)
            held += await frontier.claim(chance.randint(1, 5))
        elif event < 0.85:
            lease = chance.choice(held)
            held.remove(lease)
            await work_on(frontier, web, lease, stored)
        elif event < 0.9:
            await frontier.commit(retry(held.pop(), chance.choice([0, 0.002])))
        elif event < 0.95 and held[0].lapses < 3:
            stale.append(held.pop(0))
            await frontier.lapse(stale[-1])
        elif event < 0.98 and stale:
            assert await frontier.commit(page(chance.choice(stale), "http://ghost.test/")) == LOST
        else:
            await frontier.admin.control("c", "pause")
            assert await frontier.claim() == []
            await frontier.admin.control("c", "resume")

        await check_counters(frontier.redis, "c")
        status = await frontier.status()
        pages_held = [lease for lease in held if lease.kind == "page"]
        assert (status.pages, status.in_flight) == (len(stored), len(pages_held))
        assert (
            len({(lease.kind, lease.url) for lease in held})
            == len(held)
            <= limits.get("max_concurrent_requests", 99)
        )
        requesting = [lease for lease in held if not (lease.verdict or lease.recording)]
        assert max(Counter(lease.domain for lease in requesting).values(), default=0) <= concurrency
        if status.ended:
            break

    assert (status.status, held) == ("completed", [])
    assert status.queued == await frontier.redis.zcard("crawler:c:frontier") + await frontier.redis.zcard(
        "crawler:c:delayed"
    )
    records = await frontier.records()
    assert len({record.url for record in records}) == len(records) == status.pages + status.discarded
    expected = web.depths()
    assert stored.keys() <= expected.keys()
    if "max_pages" in limits:
        assert len(stored) == min(7, len(expected))
    elif "max_pages_per_domain" in limits:
        assert max(Counter(site_of(url).domain for url in stored).values()) == 3
    else:
        assert (stored.keys(), status.queued) == (expected.keys(), 0)
        assert domains > 1 or stored == expected
