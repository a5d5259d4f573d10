"""A worker's memory of the links that it has offered. Most links on a page are navigation."""

from collections.abc import Sequence

from crawler import limits
from crawler.model.leases import SITEMAP_RANK, Lease, Link

NOT_FOLLOWED = 1000
"""The depth under which a link that its page did not let us follow is known: deeper than any real one."""
UNKNOWN = NOT_FOLLOWED + 1

_RULES_OF_THE_PAGE = ("nofollow", "link_limit", "action")
"""Another page may have the same link with nothing against it."""
_MOST_BYTES = 24 * limits.MIB
_BYTES_A_LINK, _BYTES_A_CRAWL = 120, 500


class KnownLinks:
    """Each link with the least depth that it was offered at.

    It is filled only from accepted commits, and must be cleared whenever Redis may have lost some.
    """

    def __init__(self) -> None:
        self._by_version: dict[str, tuple[int, dict[str, int]]] = {}
        self._size = 0

    def clear(self) -> None:
        self._by_version.clear()
        self._size = 0

    def depths(self, lease: Lease) -> dict[str, int]:
        """The known links of the lease's crawl. They are forgotten when its scope widens."""
        epoch, depths = self._by_version.get(lease.version, (-1, {}))
        if lease.epoch < epoch:
            return {}
        if lease.epoch > epoch:
            depths = {}
            self._by_version[lease.version] = lease.epoch, depths
            self._size += _BYTES_A_CRAWL
        return depths

    def learn(self, lease: Lease, links: Sequence[Link]) -> None:
        if self._size > _MOST_BYTES:
            self.clear()
        depths = self.depths(lease)
        for link in links:
            if link.rank == SITEMAP_RANK:
                continue
            if link.url not in depths:
                self._size += len(link.url) + _BYTES_A_LINK
            depths[link.url] = NOT_FOLLOWED if link.rule in _RULES_OF_THE_PAGE else link.depth
