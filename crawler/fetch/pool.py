"""Choosing between an idle connection, one that will soon be free, and a new one."""

import asyncio
import time
from collections import Counter

from crawler.fetch.connection import HttpConnection
from crawler.fetch.connector import Connector, Route
from crawler.fetch.context import RequestContext
from crawler.fetch.idle import IdleConnections

_LOOK_SECONDS, _LONGEST_WAIT_SECONDS = 0.01, 0.5
_BUSY_SHARE = 0.3
"""A worker that spends this share of its time on the CPU has other pages to get on with."""


class ConnectionPool:
    """Whoever takes a connection must give it back, even a closed one."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._idle = IdleConnections()
        self._in_use: Counter[Route] = Counter()

    async def take(self, route: Route, context: RequestContext) -> HttpConnection:
        connection = self._idle.take(route)
        if connection is None and route.origin.startswith("https"):
            connection = await self._wait_while_busy(route)
        self._in_use[route] += 1
        try:
            return connection or await self._connector.connect(route, context)
        except BaseException:
            self._count_out(route)
            raise

    def give_back(self, route: Route, connection: HttpConnection) -> None:
        self._count_out(route)
        self._idle.put(route, connection)

    def close(self) -> None:
        self._idle.close()

    def _count_out(self, route: Route) -> None:
        self._in_use[route] -= 1
        if not self._in_use[route]:
            del self._in_use[route]

    async def _wait_while_busy(self, route: Route) -> HttpConnection | None:
        """A TLS handshake costs as much CPU as a page, so another one would only slow a busy worker."""
        give_up_at = time.monotonic() + _LONGEST_WAIT_SECONDS
        while route in self._in_use and time.monotonic() < give_up_at:
            cpu_before, before = time.thread_time(), time.monotonic()
            await asyncio.sleep(_LOOK_SECONDS)
            if connection := self._idle.take(route):
                return connection
            if time.thread_time() - cpu_before < _BUSY_SHARE * (time.monotonic() - before):
                break
        return None
