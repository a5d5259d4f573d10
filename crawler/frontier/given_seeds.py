"""The seeds that the operator gave as arguments. The sink writes them into the folder, for its recrawls."""

from collections.abc import Sequence

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient

_MOST = 1000
"""They are written with every checkpoint. A recrawl finds any others among the records of depth 0."""


async def keep_seeds(server: RedisClient, crawl: str, urls: Sequence[str]) -> None:
    key = keys.of(crawl, "given_seeds")
    room = _MOST - await server.redis.scard(key)
    if urls and room > 0:
        await server.redis.sadd(key, *urls[:room])


async def kept_seeds(server: RedisClient, crawl: str) -> tuple[str, ...]:
    return tuple(sorted(url.decode() for url in await server.redis.smembers(keys.of(crawl, "given_seeds"))))
