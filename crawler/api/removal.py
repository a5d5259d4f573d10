"""Removing a crawl from Redis, and its folder from the disk."""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from crawler.api.crawl import CrawlView
from crawler.api.errors import ApiError
from crawler.frontier import listing
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.frontier.connection import RedisClient
from crawler.output import disk
from crawler.output.write.folder import LOCK_FILE
from crawler.output.write.switch import next_generation

_SINK_SECONDS = 3
_POLL_SECONDS = 0.02


async def remove_crawl(server: RedisClient, stored: StoredCrawl, directory: Path) -> None:
    """Cancel the crawl and forget it. A folder of its name that some other crawl wrote is left alone."""
    name, admin = stored.name, Admin(server)
    if (directory / name).exists() and not os.access(directory, os.W_OK):
        message = "this server may only read its results, so it cannot remove them: ask its operator"
        raise ApiError(403, "forbidden", message)
    await admin.control(name, "cancel")
    await _wait_for_sink(lambda: listing.is_drained(server, name))
    folder = (await CrawlView.look(server, stored, directory)).folder
    await admin.delete(name, force=True)
    if folder:
        await _wait_for_sink(lambda: asyncio.to_thread(_is_closed, folder))
        await asyncio.to_thread(_remove_folder, folder)


async def _wait_for_sink(is_done: Callable[[], Awaitable[bool]]) -> None:
    """Wait only so long, since there may be no sink."""
    give_up_at = time.monotonic() + _SINK_SECONDS
    while not await is_done() and time.monotonic() < give_up_at:
        await asyncio.sleep(_POLL_SECONDS)


def _is_closed(folder: Path) -> bool:
    for written in (folder, next_generation(folder)):
        try:
            disk.unlock(disk.lock(written / LOCK_FILE))
        except BlockingIOError:
            return False
        except FileNotFoundError:
            pass
    return True


def _remove_folder(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # another server is removing it too
        shutil.rmtree(folder)
