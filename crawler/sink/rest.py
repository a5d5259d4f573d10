"""When a cluster's sink closes the store of an idle crawl, which then costs it no thread and no polling."""

import time

from crawler.frontier.connection import RedisClient

_LEAST_IDLE_SECONDS = 2
_MOST_IDLE_SECONDS = 60
_IDLE_TO_OPENING = 50
"""A large folder is slow to open again. Waiting this many times as long keeps that to 2% of the time."""


class Rest:
    """For one opening of one crawl's store. Make it just before that."""

    def __init__(self, server: RedisClient, name: str) -> None:
        self._server, self._name = server, name
        self._busy_at = time.monotonic()
        self._idle_seconds = 0.0

    def note_opened(self) -> None:
        opening_seconds = time.monotonic() - self._busy_at
        self._idle_seconds = min(
            max(opening_seconds * _IDLE_TO_OPENING, _LEAST_IDLE_SECONDS), _MOST_IDLE_SECONDS
        )
        self.note_busy()

    def note_busy(self) -> None:
        self._busy_at = time.monotonic()

    async def is_due(self) -> bool:
        """If so, the sink must close the store. Redis lists the crawl again when it has more."""
        is_long_idle = time.monotonic() - self._busy_at >= self._idle_seconds
        return bool((await self._server.run("rest", crawl=self._name, even_if_live=is_long_idle)).may_leave)
