"""A worker's memory of the links that it has offered. Most links on a page are navigation."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from crawler import limits
from crawler.model.leases import SITEMAP_RANK, Lease, Link

NOT_FOLLOWED = 1000
"""The depth under which a link that its page did not let us follow is known: deeper than any real one."""
UNKNOWN = NOT_FOLLOWED + 1

_RULES_OF_THE_PAGE = ("nofollow", "link_limit", "action")
"""Another page may have the same link with nothing against it."""
_MOST_BYTES = 24 * limits.MIB
_BYTES_A_LINK, _BYTES_A_CRAWL = 120, 500
_MOST_SCOPE_KEYS = 2000


def _known_depth(depth: int, rule: str) -> int:
    return NOT_FOLLOWED if rule in _RULES_OF_THE_PAGE else depth


@dataclass(slots=True)
class _Memory:
    """What is known of one crawl in one epoch."""

    epoch: int
    depths: dict[str, int] = field(default_factory=dict)
    scope_keys: frozenset[str] | None = None
    has_loaded_scope: bool = False
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class KnownLinks:
    """Each link with the least depth that it was offered at, and the scope that links are judged by.

    It is filled only from accepted commits, and must be cleared whenever Redis may have lost some.
    `load_scope_keys` takes a crawl's name and the most keys to give.
    """

    def __init__(self, load_scope_keys: Callable[[str, int], Awaitable[frozenset[str] | None]]) -> None:
        self._load_scope_keys = load_scope_keys
        self._by_version: dict[str, _Memory] = {}
        self._size = 0

    def clear(self) -> None:
        self._by_version.clear()
        self._size = 0

    def depths(self, lease: Lease) -> dict[str, int]:
        """The known links of the lease's crawl. They are forgotten when its scope widens."""
        return self._memory(lease).depths

    def scope_keys(self, lease: Lease) -> frozenset[str] | None:
        """The scope keys of the crawl's seeds, if they are few enough to have been loaded."""
        return self._memory(lease).scope_keys

    async def load_scope(self, lease: Lease) -> None:
        """Once for each epoch."""
        memory = self._memory(lease)
        if memory.has_loaded_scope:
            return
        async with memory.loading:
            if not memory.has_loaded_scope:
                memory.scope_keys = await self._load_scope_keys(lease.crawl, _MOST_SCOPE_KEYS)
                memory.has_loaded_scope = True
                self._size += _BYTES_A_LINK * len(memory.scope_keys or ())

    def learn(self, lease: Lease, links: Sequence[Link]) -> None:
        depths = self._depths_with_room(lease)
        for link in links:
            if link.rank != SITEMAP_RANK:
                self._size += len(link.url) + _BYTES_A_LINK
                depths[link.url] = _known_depth(link.depth, link.rule)

    def learn_skipped(self, lease: Lease, urls: Sequence[str], rule: str) -> None:
        self._depths_with_room(lease).update(dict.fromkeys(urls, _known_depth(lease.depth + 1, rule)))
        self._size += sum(map(len, urls)) + _BYTES_A_LINK * len(urls)

    def _depths_with_room(self, lease: Lease) -> dict[str, int]:
        if self._size > _MOST_BYTES:
            self.clear()
        return self.depths(lease)

    def _memory(self, lease: Lease) -> _Memory:
        memory = self._by_version.get(lease.version)
        if memory and lease.epoch < memory.epoch:
            return _Memory(lease.epoch, has_loaded_scope=True)  # for this lease alone
        if not memory or lease.epoch > memory.epoch:
            memory = self._by_version[lease.version] = _Memory(lease.epoch)
            self._size += _BYTES_A_CRAWL
        return memory
