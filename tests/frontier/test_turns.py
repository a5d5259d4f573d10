"""Pages that answer out of turn, prefetches and workers that die, in random orders."""

import dataclasses
import hashlib
import random
from collections import Counter
from itertools import pairwise

import pytest

from crawler.frontier import keys
from crawler.frontier.scripts import bundle
from crawler.model.leases import Demand
from crawler.model.reports import Prefetched
from tests.frontier.counters import check_counters
from tests.support.driver import link, page, retry

URLS = [f"http://a.test/{number}" for number in range(30)]


@pytest.fixture
def eager_prefetches(frontier, monkeypatch):
    """A domain that is held up starts to prefetch at once."""
    load = bundle.load

    def eager(name, **flags):
        script = load(name, **flags)
        source = script.source.replace("STALL_MS = 2000", "STALL_MS = 0")
        return dataclasses.replace(script, source=source, sha=hashlib.sha1(source.encode()).hexdigest())

    monkeypatch.setattr(bundle, "load", eager)


def one_at_a_time(site):
    """The URLs in the order that a crawl with one request at a time stores them, and their depths."""
    depths, level = {}, [URLS[0]]
    for depth in range(len(URLS)):
        depths |= dict.fromkeys(level, depth)
        found = {url for each in level for url in site[each]} - depths.keys()
        level = sorted(found, key=lambda url: (len(url), url))
    return depths


def answer(lease, site, chance):
    if lease.kind == "prefetch":
        links = [link(url, lease.depth + 1) for url in site[lease.url]]
        return [Prefetched(lease, recording=lease.url.encode(), links=links)]
    assert lease.recording in (None, lease.url.encode())
    if chance.random() < 0.1:
        return retry(lease)
    found = page(lease, *site[lease.url])
    lease.keeps_order = True
    return found


@pytest.mark.parametrize("frontier", ["redis-server"], indirect=True)
@pytest.mark.parametrize("seed", range(4))
async def test_the_pages_and_their_order_do_not_depend_on_timing_or_deaths(frontier, eager_prefetches, seed):
    chance = random.Random(seed)
    site = {url: chance.sample(URLS, 3) for url in URLS}
    await frontier.start(URLS[0], max_concurrent_per_domain=6)
    running, held, depths, died = [], {}, {}, []
    for _ in range(1000):
        answered = chance.sample(running, min(chance.randint(0, 2), len(running)))
        batch = [report for each in held.values() for report in each]
        batch += [report for lease in answered for report in answer(lease, site, chance)]
        claim = await frontier.client.exchange(batch, Demand(4, 4, 0, may_hold=chance.random() < 0.8))
        if claim.finished:
            break
        running, held = [lease for lease in running if lease not in answered] + claim.leases, {}
        depths |= {lease.url: lease.depth for lease in claim.leases if lease.kind == "page"}
        for report, receipt in zip(batch, claim.receipts, strict=True):
            assert not receipt.lease_lost
            if receipt.must_wait:
                held.setdefault(report.lease, []).append(report)
        dying = [lease for lease in [*running, *held] if lease.lapses < 2 and chance.random() < 0.08]
        if dying:
            await frontier.lapse(*dying)
            died += ["held" if held.pop(lease, None) else lease.kind for lease in dying]
            running = [lease for lease in running if lease not in dying]
            await check_counters(frontier.redis, "c")
    assert (await frontier.status()).stop_reason == "finished"
    assert set(died) == {"page", "held", "prefetch"}
    assert [record.url for record in await frontier.records()] == list(one_at_a_time(site))
    assert depths == one_at_a_time(site)
    assert not await frontier.redis.exists(*(keys.of("c", key) for key in ("order", "entries", "recordings")))
    assert await frontier.redis.hget(keys.of("c", "stats"), "held") == b"0"


@pytest.mark.parametrize("frontier", ["redis-server"], indirect=True)
async def test_a_url_that_was_prefetched_too_early_is_requested_only_once(frontier, eager_prefetches):
    """As when the pages that first link to it are prefetched, and then left out as fruitless."""
    root, first, slow, *chain, late = URLS[:8]
    site = {root: [first, slow], first: chain[:1], slow: [], late: []}
    site |= {url: [following] for url, following in pairwise([*chain, late])}
    await frontier.start(root)
    requests, last = Counter(), []
    while leases := await frontier.claim() or last:
        last = [lease for lease in last if lease not in leases]
        for lease in leases:
            if lease.url == slow and not requests[slow]:
                last.append(lease)
            elif lease.kind == "prefetch":
                links = [link(url, lease.depth + 1) for url in [*site[lease.url], late]]
                await frontier.commit([Prefetched(lease, recording=b"response", links=links)])
            else:
                await frontier.commit(page(lease, *site[lease.url]))
            requests[lease.url] += not lease.recording
    assert (requests[late], (await frontier.status()).pages) == (1, len(site))
    assert not await frontier.redis.exists(keys.of("c", "recordings"))
