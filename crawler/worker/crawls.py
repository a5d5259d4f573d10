"""The crawls that a worker serves, each loaded from Redis when its first lease arrives."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import httpx
from cachetools import LRUCache, TTLCache
from redis import RedisError

from crawler.errors import NoSuchCrawl
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.model.leases import EntryKind, Lease
from crawler.model.options import Options
from crawler.plugins.collection import Plugins
from crawler.plugins.protocols import Frontier
from crawler.visit.page import PageVisitor
from crawler.visit.visitor import Visitor
from crawler.worker.setup import CallersOwn

_CRAWLS_KEPT = 256
_DECLINED_SECONDS = 600
"""After this long the worker tries again: a missing plug-in may have been installed."""
log = logging.getLogger("crawler")


class CrawlDeclined(Exception):
    """This worker cannot serve the crawl, and leaves it to others."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServedCrawl:
    """One version of one crawl's options and plug-ins, ready for visits."""

    options: Options
    transport: httpx.AsyncBaseTransport
    frontier: Frontier
    pages: PageVisitor
    replays: Visitor
    """For the pages whose leases come with a recording."""
    visitors: Mapping[EntryKind, Visitor]


class ServedCrawls:
    """The most recently served crawls.

    `given_for` has the plug-ins and secret options that were handed to this process for a crawl.
    """

    def __init__(
        self,
        admin: Admin,
        given_for: Callable[[str], CallersOwn],
        assemble: Callable[[StoredCrawl, Options, Plugins], ServedCrawl],
    ) -> None:
        self._admin, self._given_for = admin, given_for
        self._assemble = assemble
        self._by_version = LRUCache[str, ServedCrawl](_CRAWLS_KEPT)
        self._declined: TTLCache[str, str] = TTLCache(10_000, _DECLINED_SECONDS)
        self._loading = asyncio.Lock()

    def declined_versions(self) -> tuple[str, ...]:
        return tuple(self._declined)

    async def of(self, lease: Lease) -> ServedCrawl:
        """The lease's crawl, or CrawlDeclined."""
        if lease.version not in self._by_version:
            async with self._loading:
                if lease.version not in self._by_version:
                    self._by_version[lease.version] = await self._load_or_decline(lease)
        return self._by_version[lease.version]

    async def named(self, name: str) -> ServedCrawl:
        """A crawl as it is now, for a job that another worker asked for."""
        stored = await self._admin.get(name)
        if stored.version not in self._by_version:
            self._by_version[stored.version] = await self._load(stored)
        return self._by_version[stored.version]

    async def _load_or_decline(self, lease: Lease) -> ServedCrawl:
        if lease.version in self._declined:
            raise CrawlDeclined
        try:
            return await self._load(await self._admin.get(lease.crawl))
        except (NoSuchCrawl, RedisError):
            raise
        except Exception as error:  # an option that this release lacks, or a plug-in that will not load
            self._declined[lease.version] = lease.crawl
            log.warning("leaving crawl %s to other workers: %s", lease.crawl, error)
            await self._admin.decline(lease.crawl, str(error))
            raise CrawlDeclined from error

    async def _load(self, stored: StoredCrawl) -> ServedCrawl:
        given = self._given_for(stored.name)
        options = stored.options_with(given.secrets)
        plugins = given.plugins.for_crawl(stored.plugins)
        plugins.check_against(options)
        crawl = self._assemble(stored, options, plugins)
        if plugins.strategy and options.strategy == "bfs":
            await self._admin.follow_ranks(stored.name)
        return crawl
