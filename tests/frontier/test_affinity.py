"""A domain stays with the worker that last served it, as far as that holds nothing up."""

import pytest

from crawler.frontier import keys
from crawler.frontier.client import RedisFrontier
from crawler.model.leases import Demand
from tests.support.driver import page


async def claim_domains(worker, wanted):
    return [lease.domain for lease in (await worker.exchange([], Demand(wanted, wanted, 1))).leases]


@pytest.fixture
async def workers(frontier):
    """Two that have each served a domain. Both domains are due again, and a.test has waited longer."""
    seeds = [f"http://{domain}/{number}" for domain in ("a.test", "b.test") for number in range(3)]
    await frontier.start(*seeds, max_concurrent_per_domain=1)
    first, second = RedisFrontier(frontier.server, "first"), RedisFrontier(frontier.server, "second")
    leases = []
    for worker in (first, second):
        await worker.connect()
        leases += (await worker.exchange([], Demand(1, 1, 1))).leases
    assert [lease.domain for lease in leases] == ["a.test", "b.test"]
    for lease in leases:
        await frontier.commit(page(lease))
    await frontier.redis.zadd(keys.of("c", "due"), {"a.test": 1000, "b.test": 1500})
    yield first, second
    await first.aclose()
    await second.aclose()


async def test_a_worker_takes_its_own_domain_first(workers):
    first, second = workers
    assert await claim_domains(second, 1) == ["b.test"]
    assert await claim_domains(first, 1) == ["a.test"]


async def test_a_worker_with_room_takes_anothers_domain_too(workers):
    assert await claim_domains(workers[1], 2) == ["b.test", "a.test"]


async def test_a_dead_workers_domain_is_not_passed_over_for_long(frontier, workers):
    await frontier.redis.zadd(keys.of("c", "due"), {"b.test": 2001})
    assert await claim_domains(workers[1], 1) == ["a.test"]


async def test_one_claim_does_not_take_every_robots_txt(frontier):
    await frontier.start(*(f"http://{number}.test/" for number in range(40)), ignore_robots=False)
    assert [len(await frontier.claim()) for _ in range(4)] == [16, 16, 8, 0]
