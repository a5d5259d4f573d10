"""A request's time limit, which counts the site's time and not ours."""

import asyncio

from crawler.fetch.downloads import Download

_NEGLIGIBLE_SECONDS = 0.001


class Deadline:
    """Makes `timeout` expire once the site has had `seconds`. Call `cancel` before leaving the timeout."""

    __slots__ = ("_download", "_due", "_loop", "_timeout", "_timer")

    def __init__(self, timeout: asyncio.Timeout, seconds: float, download: Download | None) -> None:
        self._timeout, self._download, self._loop = timeout, download, asyncio.get_running_loop()
        self._set(self._loop.time() + seconds)

    def cancel(self) -> None:
        self._timer.cancel()

    async def make_room(self, size: int) -> None:
        """With the clock stopped, wait until the worker has room for more than `size` bytes of the body."""
        if self._download and self._download.must_wait(size):
            self.cancel()
            seconds_left = self._due - self._loop.time()
            await self._download.wait_for_room()
            self._set(self._loop.time() + seconds_left)

    def _set(self, due: float) -> None:
        self._due, self._timer = due, self._loop.call_at(due, self._expire)

    def _expire(self) -> None:
        excused = self._download.take_excused_seconds() if self._download else 0
        if excused > _NEGLIGIBLE_SECONDS:
            self._set(self._due + excused)
        elif self._timeout.when() is None:
            self._timeout.reschedule(self._loop.time())
