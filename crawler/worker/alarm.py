"""What wakes the claim loop."""

import asyncio
import time


class Alarm:
    """An event that can also be set for a moment from now. The earliest moment wins."""

    def __init__(self) -> None:
        self._event = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._rings_at = 0.0

    def ring(self) -> None:
        self._event.set()

    def ring_within(self, seconds: float) -> None:
        rings_at = time.monotonic() + seconds
        if self._timer is None or rings_at < self._rings_at:
            self._cancel_timer()
            self._timer = asyncio.get_running_loop().call_later(seconds, self.ring)
            self._rings_at = rings_at

    async def wait(self) -> None:
        """Wait until it has rung, and reset it."""
        await self._event.wait()
        self._event.clear()
        self._cancel_timer()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
