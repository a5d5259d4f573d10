"""What a worker keeps about each crawl that it serves."""

import asyncio
import itertools
import random
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from crawler.fetch import codings, cookies
from crawler.fetch.client import Fetched, fetch
from crawler.fetch.context import RequestContext
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.model.leases import Lease
from crawler.model.reports import Report, RequestSent
from crawler.plugins.loading import AdaptivePace, DepthFirst, Plugins
from crawler.plugins.protocols import ContentFilter, RateLimiter, Strategy
from crawler.sitefiles.robots import Robots, product_token
from crawler.urls.parts import site_of
from crawler.urls.rules import Rules
from crawler.worker.jobs import Jobs

_CRAWLS_KEPT = 256
_ROBOTS_BYTES_KEPT = 2 * 1024 * 1024
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


class LeaseLapsed(Exception):
    """The lease can no longer be relied on, so its request must not be sent."""


@dataclass(slots=True)
class Services:
    """What a worker shares among its crawls."""

    admin: Admin
    transport: httpx.AsyncBaseTransport
    jobs: Jobs
    parts: Plugins
    secrets: Mapping[str, Any]
    """Secret options that were handed to this process rather than stored in Redis."""
    tell: Callable[[Report], None] = field(init=False)
    """Reports "sent" or "answered" at once, ahead of the lease's commit."""


class Crawl:
    """One version of one crawl's options, with everything that is derived from them."""

    def __init__(self, stored: StoredCrawl, services: Services, robots: "_RobotsCache") -> None:
        self.name, self.identity = stored.name, stored.identity
        self.recrawl = stored.since is not None
        self.services = services
        self._robots = robots
        self.options = options = stored.options_with(services.secrets)
        self.rules = Rules(options)
        self.strategy = services.parts.strategy or self._default_strategy()
        self.content_filter = services.parts.content_filter or self._default_filter()
        self.rate_limiter: RateLimiter = services.parts.rate_limiter or AdaptivePace(
            floor=options.min_delay_seconds,
            first=options.backoff_base_seconds,
            most=options.backoff_max_seconds,
        )
        contact = f" (+{options.contact})" if options.contact else ""
        self._agents = itertools.cycle([agent + contact for agent in options.user_agents])
        self.robot_names = set(filter(None, map(product_token, options.user_agents)))
        self._secret_headers = options.secret_headers()

    def _default_strategy(self) -> Strategy | None:
        """None stands for bfs, which needs no link text and no call."""
        if self.options.strategy == "best-first":
            from crawler.content.relevance import BestFirst

            return BestFirst(self.options.topic or "")
        return DepthFirst() if self.options.strategy == "dfs" else None

    def _default_filter(self) -> ContentFilter | None:
        options = self.options
        if not options.topic or (options.min_relevance is None and options.strategy == "best-first"):
            return None
        from crawler.content.relevance import DEFAULT_THRESHOLD, Bm25Filter

        return Bm25Filter(
            options.topic, DEFAULT_THRESHOLD if options.min_relevance is None else options.min_relevance
        )

    def user_agent(self) -> str:
        return next(self._agents)

    def backoff(self, attempts: int) -> float:
        """The pause after this many failed attempts. Jitter only adds to it, up to the maximum."""
        pause = self.options.backoff_base_seconds * 2.0 ** (attempts - 1) * random.uniform(1, 1.25)
        return min(pause, self.options.backoff_max_seconds)

    async def robots(self, lease: Lease, origin: str) -> Robots | None:
        """The rules that the frontier named in the lease, or None if there are none."""
        if not lease.robots_digest:
            return None
        return await self._robots.get(self, lease.robots_digest, origin)

    async def fetch(
        self,
        lease: Lease,
        url: str,
        allowance: Callable[[Fetched], tuple[int, bool]],
        extra_headers: Mapping[str, str] | None = None,
    ) -> Fetched:
        """The lease's one request."""

        def check() -> None:
            if time.monotonic() > lease.valid_until:
                raise LeaseLapsed

        def on_send() -> None:
            check()
            lease.sent = True
            if lease.holds_token:
                self.services.tell(RequestSent(lease))

        options = self.options
        headers = {
            "user-agent": next(self._agents),
            "accept": _ACCEPT,
            "accept-encoding": codings.ACCEPT_ENCODING,
        }
        if lease.sends_credentials:
            headers |= self._secret_headers
        if "cookies" in lease.notes and (chain := cookies.header(lease.notes["cookies"], url)):
            headers["cookie"] = cookies.merge(headers.get("cookie", ""), chain)
        if extra_headers:
            headers |= extra_headers
        check()
        lease.deadline += options.timeout_seconds
        context = RequestContext(
            url, lease.trusted or options.allow_private_addresses, options.proxy, on_send
        )
        return await fetch(
            self.services.transport, context, headers, timeout=options.timeout_seconds, allowance=allowance
        )

    async def in_scope(self, url: str, known: str) -> bool:
        """Whether `url` is in scope, given that the URL `known` is."""
        scope_key = site_of(url).scope_key(self.options.scope)
        if scope_key == site_of(known).scope_key(self.options.scope):
            return True
        return await self.services.admin.has(self.name, "scope", scope_key)


class _RobotsCache:
    """Parsed robots.txt files by their digest, bounded by their total size."""

    def __init__(self) -> None:
        self._parsed: OrderedDict[tuple[str, str], tuple[Robots, int]] = OrderedDict()
        self._size = 0

    async def get(self, crawl: Crawl, digest: str, origin: str) -> Robots:
        key = (crawl.identity, digest)
        if key not in self._parsed:
            body = await crawl.services.admin.robots_txt(crawl.identity, origin, digest)
            if body is None:
                raise LeaseLapsed  # it expired since the claim, and the next claim will fetch it
            if key not in self._parsed:
                self._parsed[key] = Robots(body, crawl.options.user_agents), len(body) + 500
                self._size += len(body) + 500
        self._parsed.move_to_end(key)
        while self._size > _ROBOTS_BYTES_KEPT:
            self._size -= self._parsed.popitem(last=False)[1][1]
        return self._parsed[key][0]


class Crawls:
    """The most recently served crawls."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._robots = _RobotsCache()
        self._by_version: OrderedDict[str, Crawl] = OrderedDict()
        self._loading = asyncio.Lock()

    async def of(self, lease: Lease) -> Crawl:
        if lease.version not in self._by_version:
            async with self._loading:
                if lease.version not in self._by_version:
                    stored = await self._services.admin.find(lease.crawl)
                    if stored is None:
                        raise LeaseLapsed
                    self._by_version[lease.version] = Crawl(stored, self._services, self._robots)
                    if len(self._by_version) > _CRAWLS_KEPT:
                        self._by_version.popitem(last=False)
        self._by_version.move_to_end(lease.version)
        return self._by_version[lease.version]
