"""Keeps the catalogues of the crawls that were last looked at, and lets one request at a time use each."""

import asyncio
import functools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from crawler.api.crawl import CrawlView
from crawler.api.native.catalogue.table import Catalogue
from crawler.model.options import QueryMode
from crawler.output.read.view import View

_MOST_KEPT = 32
_UPDATE_SECONDS = 0.5
"""A request reads the folder for no longer than this. The next one goes on where it stopped."""
_threads = ThreadPoolExecutor(4, "catalogue")  # apart from those that read results
Answer = TypeVar("Answer")


@functools.lru_cache(_MOST_KEPT)
def _kept(folder: Path | None, query_mode: QueryMode) -> tuple[Catalogue, threading.Lock]:
    return Catalogue(query_mode), threading.Lock()


async def ask_catalogue(crawl: CrawlView, question: Callable[[Catalogue], Answer]) -> Answer:
    """Bring the crawl's catalogue up to date, and call `question` with it in a thread."""
    catalogue, lock = _kept(crawl.folder, crawl.stored.options.query)

    def ask() -> Answer:
        with lock:
            if crawl.folder:
                catalogue.update(View(crawl.folder), _UPDATE_SECONDS)
            return question(catalogue)

    return await asyncio.get_running_loop().run_in_executor(_threads, ask)
