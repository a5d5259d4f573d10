"""Questions about crawls that one command or one script answers."""

from typing import Any, Literal

from crawler.errors import NoSuchCrawl
from crawler.frontier import keys
from crawler.frontier.connection import RedisClient
from crawler.frontier.stored import StoredCrawl


class Lookups:
    def __init__(self, client: RedisClient) -> None:
        self._client = client
        self._redis = client.redis

    async def names(self) -> list[str]:
        """The crawls, oldest first."""
        return [name.decode() for name in await self._redis.zrange(keys.CRAWLS, 0, -1)]

    async def get(self, name: str) -> StoredCrawl:
        """Raises NoSuchCrawl, or ReleaseTooOld if its options are from a later release."""
        found = await self._client.run("find", crawl=name)
        return StoredCrawl.read(name, found.settings, found.options)

    async def find(self, name: str) -> StoredCrawl | None:
        try:
            return await self.get(name)
        except NoSuchCrawl:
            return None

    async def has(self, name: str, key: Literal["scope", "seen", "challenging"], member: str | bytes) -> bool:
        return bool(await self._redis.sismember(keys.of(name, key), member))

    async def scope_keys(self, name: str, most: int) -> frozenset[str] | None:
        """The seeds' scope keys, or None if there are more than `most`."""
        if await self._redis.scard(keys.of(name, "scope")) > most:
            return None
        return frozenset(member.decode() for member in await self._redis.smembers(keys.of(name, "scope")))

    async def is_seeded(self, name: str) -> bool:
        """Whether the call that created the crawl got to the end of its seeds."""
        return bool(await self._redis.hget(keys.of(name, "stats"), "seeded") == b"1")

    async def are_seeds(self, name: str, url_hashes: list[bytes]) -> list[Any]:
        return list(await self._redis.smismember(keys.of(name, "seeds"), url_hashes))

    async def skip_rule(self, name: str, url_hash: bytes) -> str | None:
        """The rule under which a link was counted as skipped, if it was."""
        return (await self.skip_rules(name, [url_hash]))[0]

    async def skip_rules(self, name: str, url_hashes: list[bytes]) -> list[str | None]:
        rules = await self._redis.hmget(keys.of(name, "skipped"), [each[:8] for each in url_hashes])
        return [rule.decode() if rule else None for rule in rules]

    async def robots_txt(self, identity: str, origin: str, digest: str) -> bytes | None:
        """The body of an origin's shared robots.txt, or None if it is no longer the one with this digest."""
        row: bytes | None
        (row,) = await self._redis.mget(keys.robots(identity, origin))  # which takes a key of any type
        head, _, body = (row or b"").partition(b"\n")
        return body if digest.encode() in head.split() else None
