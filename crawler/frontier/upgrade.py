"""Bringing what Redis holds to this release's format, once no process of an older release is using it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import orjson

from crawler.errors import CrawlerError
from crawler.frontier import rows

HEARTBEAT_SECONDS = 2
SILENT_MS = 4 * HEARTBEAT_SECONDS * 1000
"""A process that has sent no heartbeat for this long is taken for dead."""
_POLL_SECONDS = 0.2


async def upgrade(run_script: Callable[..., Awaitable[Any]], server: str) -> None:
    """Raise the stored format if it is older. Refuses while an older worker or sink is running.

    One that was killed a moment ago still looks alive, so this waits for a second heartbeat or for silence.
    """
    first_seen: list[bytes] = []
    while heartbeats := (await run_script("upgrade", silent_ms=SILENT_MS)).older_heartbeats:
        first_seen = first_seen or heartbeats
        if newer := [row for row in heartbeats if row not in first_seen]:
            about = orjson.loads(rows.PROCESS.parse(newer[0]).about)
            raise CrawlerError(
                f"Redis at {server} is in use by an older release, such as the {about['role']} with pid "
                f"{about['pid']} on {about['host']}: stop all of its processes, then start this one again"
            )
        await asyncio.sleep(_POLL_SECONDS)
