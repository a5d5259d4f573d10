"""Borrowing a domain's slots for the requests of pages in a browser. lua/lib/loans.lua has the rules."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from weakref import WeakValueDictionary

from crawler.frontier.connection import OUTAGE, RedisClient

_POLL_SECONDS = 0.02
_SLACK_SECONDS = 1


class SlotLoans:
    def __init__(self, server: RedisClient) -> None:
        self._server = server
        # Of this worker's requests, only the first in line asks Redis again and again.
        self._lines: WeakValueDictionary[tuple[str, int, bool], asyncio.Lock] = WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def borrow(
        self, domain: str, *, concurrency: int, seconds: float, is_own: bool
    ) -> AsyncIterator[Callable[[float], None] | None]:
        """Hold a slot for one request of up to `seconds`. `is_own` says that it is the page's own domain.

        It gives a function that pauses the domain for so many seconds, or None if the domain is paused.
        Only a short pause of the page's own domain is waited out.
        """
        loan = {"domain": domain, "loan_id": secrets.token_hex(6)}
        patience_seconds = seconds / 2 if is_own else 0
        pauses, is_lent = [0.0], False
        try:
            async with self._lines.setdefault((domain, concurrency, is_own), asyncio.Lock()):
                while True:
                    reply = await self._server.run(
                        "borrow_slot", **loan, concurrency=concurrency, seconds=seconds + _SLACK_SECONDS
                    )
                    if (is_lent := reply.lent) or reply.paused_ms / 1000 > patience_seconds:
                        break
                    await asyncio.sleep(max(reply.paused_ms / 1000, _POLL_SECONDS))
            yield pauses.append if is_lent else None
        finally:  # also if it was cancelled while it asked, since the slot may have been lent all the same
            await asyncio.shield(self._give_back(loan, is_own and is_lent, max(pauses)))

    async def _give_back(self, loan: dict[str, str], starts_delay: bool, pause_seconds: float) -> None:
        with contextlib.suppress(*OUTAGE):  # then the loan expires
            await self._server.run(
                "return_slot", **loan, starts_delay=starts_delay, pause_seconds=pause_seconds
            )
