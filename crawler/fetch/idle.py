"""Connections that wait for another request. A TLS handshake costs as much CPU as a page.

A request is never sent twice on one token, so it must not leave just as the server hangs up. Servers do
that after 5 seconds, or after another multiple of 5.
"""

import asyncio
import time
from typing import NamedTuple

from crawler.fetch.connection import HttpConnection
from crawler.fetch.connector import Route
from crawler.fetch.sockets import socket_share

_SURE_SECONDS, _LONGEST_SECONDS = 4, 24
_SWEEP_SECONDS = 1
_LASTING_BYTES = 100_000_000
"""The memory for connections that have waited longer than `_SURE_SECONDS`."""
_BYTES_PLAIN, _BYTES_WITH_TLS = 5_000, 100_000


class _Wait(NamedTuple):
    route: Route
    since: float

    @property
    def size(self) -> int:
        return _BYTES_WITH_TLS if self.route.origin.startswith("https") else _BYTES_PLAIN


def _is_safe_after(seconds: float, connection: HttpConnection) -> bool:
    if connection.server_waits_seconds is not None:
        return seconds < connection.server_waits_seconds - 1
    return seconds < _SURE_SECONDS or 1 < seconds % 5 < 4


class IdleConnections:
    def __init__(self) -> None:
        self._waits: dict[HttpConnection, _Wait] = {}
        """Oldest first."""
        self._by_route: dict[Route, list[HttpConnection]] = {}
        self._bytes = 0
        self._most = socket_share()
        self._next_sweep: asyncio.TimerHandle | None = None
        self._closed = False

    def take(self, route: Route) -> HttpConnection | None:
        while route in self._by_route:
            connection = self._by_route[route][-1]
            seconds = time.monotonic() - self._remove(connection).since
            if connection.reusable and _is_safe_after(seconds, connection):
                return connection
            connection.close()
        return None

    def put(self, route: Route, connection: HttpConnection) -> None:
        if self._closed or not connection.reusable or len(self._waits) >= self._most:
            connection.close()
            return
        wait = self._waits[connection] = _Wait(route, time.monotonic())
        self._by_route.setdefault(route, []).append(connection)
        self._bytes += wait.size
        if self._next_sweep is None:
            self._sweep_soon()

    def close(self) -> None:
        self._closed = True
        if self._next_sweep:
            self._next_sweep.cancel()
        for connection in list(self._waits):
            self._remove(connection)
            connection.close()

    def _remove(self, connection: HttpConnection) -> _Wait:
        wait = self._waits.pop(connection)
        self._bytes -= wait.size
        self._by_route[wait.route].remove(connection)
        if not self._by_route[wait.route]:
            del self._by_route[wait.route]
        return wait

    def _sweep_soon(self) -> None:
        self._next_sweep = asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        now, self._next_sweep = time.monotonic(), None
        for connection, wait in list(self._waits.items()):
            is_crowded = self._bytes > _LASTING_BYTES or len(self._waits) > self._most // 2
            if now - wait.since < (_SURE_SECONDS if is_crowded else _LONGEST_SECONDS):
                break
            self._remove(connection)
            connection.close()
        if self._waits:
            self._sweep_soon()
