"""`crawler.search` and `crawler.sync`."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from crawler.index.progress import Progress, Stopped
from crawler.index.target import SyncTarget

if TYPE_CHECKING:
    from crawler.index.ranking import SearchHit
    from crawler.index.syncing import SyncReport

log = logging.getLogger(__name__)
T = TypeVar("T")


async def search(
    folder: str | os.PathLike[str], query: str, *, limit: int = 10, embed: str | None = None
) -> "list[SearchHit]":
    """The passages of an output folder that best answer `query`. The first search builds the index.

    `embed` names the embedding model, or is "none" to search by words alone.
    """
    from crawler.index.searching import search_folder

    found = await _in_thread(
        lambda progress: search_folder(Path(folder), query, limit=limit, embed=embed, progress=progress)
    )
    if found.warning:
        log.warning("%s", found.warning)
    return found.hits


async def sync(
    folder: str | os.PathLike[str],
    to: str,
    *,
    embed: str | None = None,
    label: str | None = None,
    target: SyncTarget | None = None,
) -> "SyncReport":
    """Make the index at the URL `to` equal to an output folder, with embeddings from the model `embed`.

    `label` marks the rows in place of the crawl's id. `target` is a plug-in for another kind of index.
    """
    from crawler.index.syncing import sync_folder

    return await _in_thread(
        lambda progress: sync_folder(
            Path(folder), to, embed=embed, label=label, target=target, progress=progress
        )
    )


async def _in_thread(work: Callable[[Progress], T]) -> T:
    """If the caller is cancelled, the work ends at its next report of progress."""
    is_abandoned = threading.Event()

    def progress(activity: str, done: int, total: int) -> None:
        if is_abandoned.is_set():
            raise Stopped

    try:
        return await asyncio.to_thread(work, progress)
    finally:
        is_abandoned.set()
