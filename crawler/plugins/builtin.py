"""The plug-ins that serve when a crawl brings none, and the base of a Frontier plug-in."""

from collections.abc import Sequence

from crawler import limits
from crawler.model.leases import Lease, Pace, Seed
from crawler.model.reports import Report
from crawler.plugins.protocols import Answer, Frontier


class DepthFirst:
    def rank(self, url: str, text: str, depth: int) -> int:
        return limits.MAX_RANK - depth


class AdaptivePace:
    """Doubles a domain's delay when it says that it is overloaded, and eases off as it answers well."""

    _EASING, _NEGLIGIBLE_SECONDS = 0.75, 0.05

    def __init__(self, *, floor: float, first: float, most: float) -> None:
        self._floor, self._first, self._most = floor, first, most

    def pace(self, domain: str, current: Pace, answer: Answer) -> Pace:
        if answer.status_code in (429, 503):
            if answer.attempt > 1:  # one broken URL should not slow its domain again and again
                return current
            doubled = max(2 * current.delay_seconds, 2 * self._floor, self._first)
            return Pace(min(doubled, max(self._most, 2 * self._floor)))
        if not current.delay_seconds or answer.status_code is None:
            return current
        eased = current.delay_seconds * self._EASING
        return Pace(eased if eased > max(self._floor, self._NEGLIGIBLE_SECONDS) else 0)


class FrontierWrapper:
    """The base of a `Frontier` plug-in: it passes every call on to the real frontier."""

    def __init__(self, inner: Frontier) -> None:
        self.inner = inner

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        return await self.inner.add(crawl, seeds)

    def commit(self, lease: Lease, reports: Sequence[Report]) -> None:
        self.inner.commit(lease, reports)
