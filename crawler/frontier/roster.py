"""The state of many crawls at once, without a script for each."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient

_CRAWLS_A_CALL = 500


class Listed(NamedTuple):
    name: str
    has_ended: bool
    ended_at: float
    """In seconds since the epoch. It is that of an earlier end if the crawl has gone on."""


async def roster(client: RedisClient, account: str | None) -> AsyncIterator[Listed]:
    """An account's crawls, or with None everyone's, oldest first."""
    listed_in = keys.owned(account) if account else keys.CRAWLS
    names = [name.decode() for name in await client.redis.zrange(listed_in, 0, -1)]
    for start in range(0, len(names), _CRAWLS_A_CALL):
        some = names[start : start + _CRAWLS_A_CALL]
        async with client.redis.pipeline(transaction=False) as pipeline:
            for name in some:
                pipeline.hmget(keys.of(name, "stats"), "stop_reason", "ended_at")
            replies = await pipeline.execute(raise_on_error=False)
        for name, reply in zip(some, replies, strict=True):
            if isinstance(reply, list) and reply[1]:  # otherwise it has gone, or its stats are broken
                yield Listed(name, bool(reply[0]), float(reply[1]) / 1000)
