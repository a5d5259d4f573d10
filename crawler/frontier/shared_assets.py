"""Passing a site's scripts and styles between workers, so that only one of them asks the site."""

import asyncio
import contextlib
import math

from redis import RedisError

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient

KEPT_SECONDS = 600
MOST_BYTES = 16 * 2**20
"""What all crawls may add in each span of KEPT_SECONDS. So Redis holds twice this at most."""
_KEY_BYTES = 200
_POLL_SECONDS = 0.02
_BEING_FETCHED, _NOT_SHARED = b"", b"-"


class SharedAssets:
    """If Redis is away or full, each worker fetches for itself."""

    def __init__(self, server: RedisClient) -> None:
        self._redis = server.redis

    async def take(self, key: str, patience_seconds: float) -> bytes | None:
        """The asset, once any worker that is fetching it has finished. After None, call `give`."""
        name, patience_ms = keys.asset(key), math.ceil(patience_seconds * 1000)
        with contextlib.suppress(RedisError, OSError):
            while not await self._redis.set(name, _BEING_FETCHED, nx=True, px=patience_ms):
                if found := await self._redis.get(name):
                    return None if found == _NOT_SHARED else bytes(found)
                await asyncio.sleep(_POLL_SECONDS)
        return None

    async def give(self, key: str, asset: bytes | None) -> None:
        """None says that there is nothing to pass on, so that the others need not wait."""
        with contextlib.suppress(RedisError, OSError):
            if asset and await self._has_room(len(asset) + _KEY_BYTES):
                await self._redis.set(keys.asset(key), asset, ex=KEPT_SECONDS)
            else:
                await self._redis.set(keys.asset(key), _NOT_SHARED, ex=1)

    async def _has_room(self, size: int) -> bool:
        async with self._redis.pipeline() as together:
            together.set(keys.ASSET_BYTES, 0, nx=True, ex=KEPT_SECONDS).incrby(keys.ASSET_BYTES, size)
            _, added = await together.execute()
        return bool(added <= MOST_BYTES)
