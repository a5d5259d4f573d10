"""The replaceable parts of a crawl, their defaults, and loading them by name."""

import copy
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from crawler import limits
from crawler.errors import UsageError
from crawler.model.leases import Claim, Demand, Lease, Pace, Seed
from crawler.model.reports import Report
from crawler.plugins import protocols
from crawler.plugins.protocols import Answer

if TYPE_CHECKING:
    import httpx

_PROTOCOLS: dict[str, Any] = {
    "rate_limiter": protocols.RateLimiter,
    "store": protocols.Store,
    "emitter": protocols.EventEmitter,
    "strategy": protocols.Strategy,
    "content_filter": protocols.ContentFilter,
    "cache": protocols.Cache,
}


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
    """The base of a `Frontier` plug-in: it passes every call on to the Redis frontier."""

    def __init__(self, inner: protocols.Frontier) -> None:
        self.inner = inner

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        return await self.inner.add(crawl, seeds)

    async def exchange(self, reports: Sequence[Report], demand: Demand) -> Claim:
        return await self.inner.exchange(reports, demand)

    def renew(self, leases: Sequence[Lease]) -> list[bool]:
        return self.inner.renew(leases)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plugins:
    """What replaces a default. None leaves the default, which may depend on the crawl's options."""

    frontier: Callable[[protocols.Frontier], protocols.Frontier] | None = None
    """Called with the Redis frontier, to wrap it."""
    rate_limiter: protocols.RateLimiter | None = None
    store: protocols.Store | None = None
    emitter: protocols.EventEmitter | None = None
    strategy: protocols.Strategy | None = None
    content_filter: protocols.ContentFilter | None = None
    cache: protocols.Cache | None = None
    transport: "httpx.AsyncBaseTransport | None" = None

    def __post_init__(self) -> None:
        for name, protocol in _PROTOCOLS.items():
            part = getattr(self, name)
            if part is not None and (isinstance(part, type) or not isinstance(part, protocol)):
                raise UsageError(f"{name} must be an object with the methods of crawler.{protocol.__name__}")
        if self.frontier is not None and not callable(self.frontier):
            raise UsageError("frontier must be a class, or a function, that takes the frontier to wrap")
        if self.transport is not None and not hasattr(self.transport, "handle_async_request"):
            raise UsageError("transport must be an httpx.AsyncBaseTransport")

    def wrap(self, frontier: protocols.Frontier) -> protocols.Frontier:
        return self.frontier(frontier) if self.frontier else frontier

    def store_for_one_crawl(self) -> protocols.Store | None:
        """A sink that serves many crawls gives each a shallow copy of the plug-in."""
        return copy.copy(self.store)

    @classmethod
    def load(cls, names: Iterable[str]) -> Self:
        """Import each `module:name`, and put it in every place whose protocol it implements."""
        found: dict[str, Any] = {}
        for name in names:
            part = _import(name)
            if isinstance(part, type) and issubclass(part, protocols.Frontier):
                found["frontier"] = part
                continue
            part = part() if isinstance(part, type) else part
            places = [place for place, protocol in _PROTOCOLS.items() if isinstance(part, protocol)]
            places = places or ["transport"] * hasattr(part, "handle_async_request")
            if not places:
                raise UsageError(f"--plugin {name} has the methods of none of the plug-in protocols")
            found |= dict.fromkeys(places, part)
        return cls(**found)


def _import(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise UsageError(f"--plugin {name}: write it as module:name")
    if (here := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(here)
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"--plugin {name} cannot be loaded: {error}") from None
