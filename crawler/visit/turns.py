"""Sharing a worker's places for renders fairly: between API keys, and then between each key's crawls."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator
from typing import NamedTuple


class _Waiter(NamedTuple):
    owner: str
    crawl: str
    admitted: asyncio.Future[bool]


class FairPlaces:
    """A place goes to whoever holds the fewest. There are as many spares, for those who hold none."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._by_owner: Counter[str] = Counter()
        self._by_crawl: Counter[str] = Counter()
        self._waiting: list[_Waiter] = []

    @contextlib.asynccontextmanager
    async def place(self, account: str | None, crawl: str) -> AsyncIterator[bool]:
        """Gives whether it is its owner's only place. A crawl with no API key is its own owner."""
        owner = f"key {account}" if account else f"crawl {crawl}"
        waiter = _Waiter(owner, crawl, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        self._admit()
        try:
            yield await asyncio.shield(waiter.admitted)
        finally:
            if waiter.admitted.done():
                self._by_owner -= Counter([owner])  # which also drops a count of zero
                self._by_crawl -= Counter([crawl])
            else:
                self._waiting.remove(waiter)
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            waiter = min(
                self._waiting, key=lambda each: (self._by_owner[each.owner], self._by_crawl[each.crawl])
            )
            is_first = waiter.owner not in self._by_owner
            if self._by_owner.total() >= (2 * self._places if is_first else self._places):
                return
            self._waiting.remove(waiter)
            self._by_owner[waiter.owner] += 1
            self._by_crawl[waiter.crawl] += 1
            waiter.admitted.set_result(is_first)
