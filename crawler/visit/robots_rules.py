"""Obeying robots.txt. The frontier holds each file, and a worker keeps the ones that it has parsed."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from cachetools import RRCache

from crawler import limits
from crawler.model.options import Options
from crawler.sitefiles.robots import Robots
from crawler.urls.normalise import resolve
from crawler.urls.parts import site_of
from crawler.visit.failure import Failure, LeaseLapsed
from crawler.visit.visitor import Visit

_CACHE_BYTES = 64 * limits.MIB

RobotsCache = RRCache[tuple[tuple[str, ...], str], Robots]
"""By user agents and digest. One serves all of a worker's crawls.

A polite crawl goes round its domains, so dropping the oldest file would always drop the next that is needed.
"""


def new_robots_cache() -> RobotsCache:
    return RRCache(_CACHE_BYTES, getsizeof=lambda robots: min(robots.size(), _CACHE_BYTES))


@dataclass(frozen=True, kw_only=True)
class RobotsRules:
    """The robots.txt rules as they apply to one crawl."""

    options: Options
    cache: RobotsCache
    load: Callable[[str, str], Awaitable[bytes | None]]
    """From an origin and a digest to that robots.txt, if the frontier still has it."""

    def parse(self, body: bytes) -> Robots:
        """Read a robots.txt that was just fetched, and keep it under the digest that leases will name."""
        robots = Robots(body, self.options.user_agents)
        digest = hashlib.sha1(body, usedforsecurity=False).hexdigest()  # as in lua/lib/origins.lua
        self.cache[self.options.user_agents, digest] = robots
        return robots

    async def obey(self, visit: Visit) -> None:
        """Raise Failure if the URL may not be requested."""
        if not visit.lease.robots_digest or self.options.ignore_robots:
            return
        robots = await self._robots(visit, visit.lease.robots_digest)
        if robots.delay > self.options.max_crawl_delay_seconds:
            raise Failure(
                "robots_disallowed",
                f"robots.txt asks for a Crawl-delay of {robots.delay:g} s, which is over "
                f"`max_crawl_delay_seconds` ({self.options.max_crawl_delay_seconds:g})",
            )
        if not robots.allows(visit.url):
            forbidden = visit.url if visit.lease.target else "it"
            raise Failure("robots_disallowed", f"robots.txt forbids {forbidden}")

    async def sitemaps(self, visit: Visit) -> list[str]:
        """The sitemaps that the robots.txt of the visited origin names."""
        if not visit.lease.robots_digest:
            return []
        robots = await self._robots(visit, visit.lease.robots_digest)
        origin = site_of(visit.url).origin
        return [url for written in robots.sitemaps if (url := resolve(written, origin))]

    async def _robots(self, visit: Visit, digest: str) -> Robots:
        cache_key = (self.options.user_agents, digest)
        if cache_key not in self.cache:
            body = await self.load(site_of(visit.url).origin, digest)
            if body is None:
                raise LeaseLapsed  # it expired since the claim, and the next claim will fetch it
            if cache_key not in self.cache:  # another visit may have parsed it meanwhile
                self.cache[cache_key] = Robots(body, self.options.user_agents)
        return self.cache[cache_key]
