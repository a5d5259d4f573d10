"""Lists for the API: crawls, the URLs that have not ended yet, and totals over the cluster."""

from collections import Counter
from typing import Literal

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient

Place = Literal["leases", "frontier", "delayed"]
COUNTERS = ("discovered", "queued", "in_flight", "pages", "discarded", "unwritten_bytes")


async def newest_crawls(server: RedisClient, account: str | None, start: int, count: int) -> list[str]:
    """The names of an account's crawls, or with None of everyone's."""
    listed_in = keys.owned(account) if account else keys.CRAWLS
    return [name.decode() for name in await server.redis.zrevrange(listed_in, start, start + count - 1)]


async def is_drained(server: RedisClient, name: str) -> bool:
    """Whether the sink has written an ended crawl's last record and closed its folder."""
    return not await server.redis.sismember(keys.UNDRAINED, name)


async def unfinished_urls(
    server: RedisClient, name: str, place: Place, start: int, count: int
) -> tuple[list[str], bool]:
    """The page URLs among `count` entries from `start` on, and whether more entries follow.

    The rows are those of lua/shared/lease.lua and domain.lua, in which a negative rank marks a chore.
    """
    if place == "leases":
        leases = [row.decode().split(" ", 6) for row in await server.redis.hvals(keys.LEASES)]
        urls = sorted(row[6] for row in leases if row[0] == name and int(row[2]) >= 0)
        return urls[start : start + count], len(urls) > start + count
    rows = await server.redis.zrange(keys.of(name, place), start, start + count)
    urls = [row.decode().rpartition(" ")[2] for row in rows[:count] if not row.startswith(b"-")]
    return urls, len(rows) > count


async def totals(server: RedisClient) -> tuple[Counter[str], Counter[str]]:
    """How many crawls have each status, and the sums of their COUNTERS and `discarded:OUTCOME`s."""
    async with server.redis.pipeline(transaction=False) as pipeline:
        for name in await server.redis.zrange(keys.CRAWLS, 0, -1):
            pipeline.hgetall(keys.of(name.decode(), "stats"))
        rows = await pipeline.execute()
    statuses, sums = Counter[str](), Counter[str]()
    for row in filter(None, rows):
        statuses[row[b"status"].decode()] += 1
        for field, value in row.items():
            if field.decode().partition(":")[0] in COUNTERS:
                sums[field.decode()] += int(value)
    return statuses, sums
