"""The stack of httpx transports that a crawl's requests go through."""

from pathlib import Path

import httpx

from crawler.fetch.network import ForeignTransport, NetworkTransport
from crawler.fetch.tracing import traced
from crawler.plugins.collection import Plugins


class Transports:
    """Crawls share one stack, unless they name plug-ins that change it. All share the connections."""

    def __init__(self, own_plugins: Plugins, cache_dir: Path | None, cache_max_bytes: int) -> None:
        self._own_plugins, self._cache_dir = own_plugins, cache_dir
        self._cache_max_bytes = cache_max_bytes
        self._network = NetworkTransport()
        self._usual = self._stack(own_plugins)
        self._by_plugin_names: dict[tuple[str, ...], httpx.AsyncBaseTransport] = {}

    def for_crawl(self, plugins: Plugins) -> httpx.AsyncBaseTransport:
        own = self._own_plugins
        if plugins.transport is own.transport and plugins.caches is own.caches:
            return self._usual
        if plugins.names not in self._by_plugin_names:
            self._by_plugin_names[plugins.names] = self._stack(plugins)
        return self._by_plugin_names[plugins.names]

    def _stack(self, plugins: Plugins) -> httpx.AsyncBaseTransport:
        """Caches are outermost, so that a hit makes no span and takes no token."""
        transport = traced(ForeignTransport(plugins.transport) if plugins.transport else self._network)
        if self._cache_dir:
            from crawler.fetch.cache import DiskCache

            transport = DiskCache(self._cache_dir, self._cache_max_bytes).wrap(transport)
        for cache in reversed(plugins.caches):
            transport = cache.wrap(transport)
        return transport

    async def aclose(self) -> None:
        for transport in (*self._by_plugin_names.values(), self._usual, self._network):
            await transport.aclose()
