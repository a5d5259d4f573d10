"""Lists for the API: crawls, the URLs that have not ended yet, and totals over the cluster."""

from collections import Counter
from typing import Literal

from crawler.frontier import keys, rows
from crawler.frontier.connection import RedisClient

Place = Literal["leases", "frontier", "delayed"]
COUNTERS = ("discovered", "queued", "in_flight", "pages", "discarded", "unwritten_bytes")


async def newest_crawls(client: RedisClient, account: str | None, start: int, count: int) -> list[str]:
    """The names of an account's crawls, or with None of everyone's."""
    listed_in = keys.owned(account) if account else keys.CRAWLS
    return [name.decode() for name in await client.redis.zrevrange(listed_in, start, start + count - 1)]


async def is_drained(client: RedisClient, name: str) -> bool:
    """Whether the sink has written an ended crawl's last record and closed its folder."""
    return not await client.redis.sismember(keys.UNDRAINED, name)


async def unfinished_urls(
    client: RedisClient, name: str, place: Place, start: int, count: int
) -> tuple[list[str], bool]:
    """The page URLs among `count` entries from `start` on, and whether more entries follow."""
    if place == "leases":
        leases = [rows.LEASE.parse(row) for row in await client.redis.hvals(keys.LEASES)]
        urls = sorted(lease.entry for lease in leases if lease.crawl_name == name and lease.rank >= 0)
        return urls[start : start + count], len(urls) > start + count
    members = await client.redis.zrange(keys.of(name, place), start, start + count)
    if place == "delayed":
        urls = [each.entry for each in map(rows.DELAYED.parse, members[:count]) if each.rank >= 0]
    else:
        urls = [member.decode() for member in members[:count]]
    return urls, len(members) > count


async def totals(client: RedisClient) -> tuple[Counter[str], Counter[str]]:
    """How many crawls have each status, and the sums of their COUNTERS and `discarded:OUTCOME`s.

    The sum `frontier` counts what is queued in the crawls that may be worked on.
    """
    async with client.redis.pipeline(transaction=False) as pipeline:
        for name in await client.redis.zrange(keys.CRAWLS, 0, -1):
            pipeline.hgetall(keys.of(name.decode(), "stats"))
        replies = await pipeline.execute(raise_on_error=False)
    statuses, sums = Counter[str](), Counter[str]()
    for row in replies:
        if not row or isinstance(row, Exception):  # the crawl has gone, or its stats are broken
            continue
        statuses[row[b"status"].decode()] += 1
        if row[b"status"] in (b"pending", b"running"):
            sums["frontier"] += int(float(row.get(b"queued", 0)))
        for field, value in row.items():
            if field.decode().partition(":")[0] in COUNTERS:
                sums[field.decode()] += int(float(value))
    return statuses, sums
