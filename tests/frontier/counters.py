"""Compares every counter in Redis with the set that it counts."""

from collections import Counter

from crawler.frontier import keys, rows


async def check_counters(redis, *names):
    """`names` are all the crawls that are sound. Slots, tokens and credits are checked over all leases."""
    leases = {key.decode(): rows.LEASE.parse(row) for key, row in (await redis.hgetall(keys.LEASES)).items()}
    assert {each.decode() for each in await redis.zrange(keys.EXPIRIES, 0, -1)} == leases.keys()
    slots = Counter(lease.domain_name for lease in leases.values() if lease.has_slot)
    slots.update(lease.own_pace for lease in leases.values() if lease.has_slot and lease.own_pace)
    for key in await redis.keys(keys.pace("*")):
        pace = rows.PACE.parse(await redis.get(key))
        assert pace.slots == slots.pop(key.decode().removeprefix(keys.pace("")), 0)
        assert pace.holder is None or pace.holder in leases
    assert not slots
    if await redis.exists(keys.account("k1")):
        reserved = int(await redis.hget(keys.account("k1"), "reserved") or 0)
        assert reserved == sum(lease.rank >= 0 for lease in leases.values())
    for name in names:
        await _check_crawl(redis, name, [lease for lease in leases.values() if lease.crawl_name == name])


async def _check_crawl(redis, name, leases):
    stats = {key.decode(): value for key, value in (await redis.hgetall(keys.of(name, "stats"))).items()}
    stored = await redis.hgetall(keys.of(name, "domains"))
    domains = {key.decode(): rows.DOMAIN.parse(row) for key, row in stored.items()}
    numbered = {domain.number: key for key, domain in domains.items()}
    delayed = [rows.DELAYED.parse(row) for row in await redis.zrange(keys.of(name, "delayed"), 0, -1)]
    waiting, opened = Counter(), Counter((each.domain_name, each.rank) for each in leases + delayed)
    for key, lowest in (("frontier", 0), ("site_files", -2)):
        for _, score in await redis.zrange(keys.of(name, key), 0, -1, withscores=True):
            waiting[numbered[int(score % 1 * 2**24)], int(score) + lowest] += 1

    counted_waiting, counted_open = Counter(), Counter()
    for key, domain in domains.items():
        numbers = [int(number) for number in domain.level_rows.split()]
        for at in range(0, len(numbers), 4):
            rank, counted_waiting[key, rank], counted_open[key, rank] = numbers[at : at + 3]
        assert domain.in_flight == sum(each.domain_name == key and each.rank >= 0 for each in leases)
    assert (counted_waiting, counted_open) == (waiting, opened)

    in_flight = sum(lease.rank >= 0 for lease in leases)
    unfinished = sum(count for (_, rank), count in (waiting + opened).items() if rank >= 0)
    records = await redis.xrange(keys.of(name, "results"))
    expected = {
        "leases": len(leases),
        "in_flight": in_flight,
        "queued": unfinished - in_flight,
        "chores": (waiting + opened).total() - unfinished,
        "pages": sum(domain.pages for domain in domains.values()),
        "discarded": sum(int(value) for key, value in stats.items() if key.startswith("discarded:")),
        "discovered": unfinished + int(stats["pages"]) + int(stats["discarded"]),
        "skipped": await redis.hlen(keys.of(name, "skipped")) + await redis.zcard(keys.of(name, "fruitless")),
        "unwritten_bytes": sum(len(fields[b"record"]) for _, fields in records),
    }
    origins = [rows.COVERAGE.parse(row) for row in await redis.hvals(keys.of(name, "coverage"))]
    failed = [rows.FAILED.parse(row) for row in await redis.hvals(keys.of(name, "failed"))]
    assert sum(origin.missed for origin in origins) == int(stats.get("missed", 0))
    assert sum(origin.lost for origin in origins) == sum(bool(each.lost) for each in failed)
    assert {key: int(stats[key]) for key in expected} == expected
