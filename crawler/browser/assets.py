"""The cache of scripts and styles, which a site's pages share. Each crawl has its own copies."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

import httpx
import msgpack
import xxhash
import zstandard
from cachetools import TTLCache

KEPT_SECONDS = 3600
MOST_BYTES = 64 * 2**20
_ENTRY_BYTES = 2000
"""About what an entry takes apart from its body."""
_LASTING_STATUSES = (200, 301, 308, 404, 410)
_PASSING_REDIRECTS = (302, 307)
_NOT_KEPT = ("set-cookie", "cache-control", "pragma", "expires", "age", "date", "vary")


class Subresponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class AssetExchange(Protocol):
    """Hands an asset from the worker that fetched it to the others."""

    async def take(self, key: str, patience_seconds: float) -> bytes | None:
        """The asset, once any worker that is fetching it has finished. After None, call `give`."""

    async def give(self, key: str, asset: bytes | None) -> None: ...


class AssetCache:
    def __init__(self, exchange: AssetExchange) -> None:
        self._exchange = exchange
        self._kept: TTLCache[str, Subresponse] = TTLCache(MOST_BYTES, KEPT_SECONDS, getsizeof=_size)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def get(
        self, identity: str, fetch: Callable[[], Awaitable[Subresponse]], patience_seconds: float
    ) -> Subresponse:
        """The asset that `identity` names. Of the pages that want it together, only one calls `fetch`."""
        key = xxhash.xxh3_128_hexdigest(identity.encode())
        async with self._locks.setdefault(key, asyncio.Lock()):
            if kept := self._kept.get(key):
                return kept
            if packed := await self._exchange.take(key, patience_seconds):
                self._kept[key] = kept = Subresponse(*msgpack.unpackb(zstandard.decompress(packed)))
                return kept
            try:
                response = await fetch()
                if not _may_be_kept(response):
                    return response
                self._kept[key] = kept = _as_kept(response)
                packed = zstandard.compress(msgpack.packb(kept))
                cookies = [header for header in response.headers if header[0].lower() == "set-cookie"]
                return kept._replace(headers=kept.headers + cookies)
            finally:
                await self._exchange.give(key, packed)


def _size(response: Subresponse) -> int:
    return len(response.body) + sum(len(value) for _, value in response.headers) + _ENTRY_BYTES


def _may_be_kept(response: Subresponse) -> bool:
    headers = httpx.Headers([(name.encode(), value.lower().encode()) for name, value in response.headers])
    control, vary = headers.get("cache-control", ""), headers.get("vary", "")
    if "no-store" in control or "*" in vary or "cookie" in vary or _size(response) > MOST_BYTES // 2:
        return False
    # A site whose session has ended answers with a passing redirect to its login page, or with that page.
    if response.status in _PASSING_REDIRECTS:
        return re.search("max-age=[1-9]", control) is not None
    is_page = response.status == 200 and "html" in headers.get("content-type", "")
    return response.status in _LASTING_STATUSES and not is_page


def _as_kept(response: Subresponse) -> Subresponse:
    """With a lifetime that lets a tab keep it too, so that it need not be sent and compiled again."""
    headers = [(name, value) for name, value in response.headers if name.lower() not in _NOT_KEPT]
    return response._replace(headers=[*headers, ("cache-control", f"max-age={KEPT_SECONDS}")])
