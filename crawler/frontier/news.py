"""Reading the results of many crawls at the cost of a few: one poll for all, and a few connections."""

import asyncio
import contextlib
import time
from typing import Any

from crawler.frontier.connection import OUTAGE, Connection, RedisClient
from crawler.frontier.scripts.arguments import Argument

_CONNECTIONS = 4
_SHORTEST_PAUSE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.1
_PAUSE_SHARE = 0.1
"""Of the time for which nothing has happened. So a quick page is noticed soon, and a slow one is cheap."""


class SharedConnections(Connection):
    """Lends each command one of a few connections. Its commands must not block."""

    def __init__(self, server: RedisClient) -> None:
        self._server = server
        self._places = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[Connection] = []

    async def call(self, *arguments: Argument) -> Any:
        async with self._places:
            connection = self._idle.pop() if self._idle else await self._server.channel()
            try:
                reply = await connection.call(*arguments)
            except BaseException:
                await connection.aclose()
                await self.aclose()  # if Redis has restarted, the others are broken too
                raise
            self._idle.append(connection)
            return reply

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()


class NewsWatcher:
    """Tells each caller when its crawl has a record, has ended or is gone."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waiting: dict[str, asyncio.Future[None]] = {}
        self._joined = asyncio.Event()

    def expect(self, name: str) -> asyncio.Future[None]:
        """Done when there is news. Cancel it to stop waiting."""
        self._waiting[name] = asyncio.get_running_loop().create_future()
        self._joined.set()
        return self._waiting[name]

    async def run(self) -> None:
        """Until cancelled."""
        joined_at = time.monotonic()
        while True:
            if self._joined.is_set():
                self._joined.clear()
                joined_at = time.monotonic()
            await self._look()
            await asyncio.sleep(_SHORTEST_PAUSE_SECONDS * (1 + len(self._waiting) / 10))
            pause = min((time.monotonic() - joined_at) * _PAUSE_SHARE, _LONGEST_PAUSE_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause if self._waiting else None):
                    await self._joined.wait()

    async def _look(self) -> None:
        self._waiting = {name: future for name, future in self._waiting.items() if not future.done()}
        names = list(self._waiting)
        with contextlib.suppress(*OUTAGE):  # then all are woken, and each meets the error for itself
            names = (await self._connection.run("news", crawls=names)).crawls
        for name in names:
            future = self._waiting.pop(name)
            if not future.done():
                future.set_result(None)
