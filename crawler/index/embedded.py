"""Opening a folder's embedded index, and who may write it."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from crawler.errors import CrawlerError
from crawler.index.location import index_directory
from crawler.index.passages import SCHEMA, PageTerms, PassageTables
from crawler.index.progress import Progress
from crawler.index.word_index import WordIndex, WordIndexError
from crawler.output import disk

_LAYOUT = "v2"
"""Change it when the tables or the terms change, and each index is built anew."""
_EARLIER_LAYOUTS = ["v1"]


@dataclass(frozen=True, slots=True)
class EmbeddedIndex:
    directory: Path
    tables: PassageTables
    passage_words: WordIndex
    page_words: WordIndex

    def has_words(self) -> bool:
        return self.passage_words.exists() and self.page_words.exists()


@contextmanager
def open_index(folder: Path, progress: Progress) -> Iterator[EmbeddedIndex]:
    directory = index_directory(folder, _LAYOUT)
    path = directory / "passages.sqlite"
    try:
        if not path.exists():
            with write_lock(directory / "creation.lock", progress):
                _create(path)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("PRAGMA synchronous = NORMAL")
            passage_words = WordIndex(directory / "passage_words", ["text"])
            page_words = WordIndex(directory / "page_words", PageTerms._fields)
            yield EmbeddedIndex(directory, PassageTables(database), passage_words, page_words)
    except (sqlite3.Error, WordIndexError) as error:
        raise CrawlerError(
            f"the search index cannot be used ({error}): delete {directory.parent}, and it is built again"
        ) from None


def _create(path: Path) -> None:
    """Make the tables in one step, so that no search meets half of them."""
    if path.exists():
        return
    draft = path.with_name("draft.sqlite")
    for leftover in path.parent.glob("*.sqlite*"):
        leftover.unlink()
    with closing(sqlite3.connect(draft)) as database:
        database.executescript(SCHEMA)
    draft.replace(path)
    for layout in _EARLIER_LAYOUTS:
        shutil.rmtree(path.parent.with_name(layout), ignore_errors=True)


@contextmanager
def write_lock(path: Path, progress: Progress) -> Iterator[None]:
    """Wait until no other search is writing. `progress` may raise to end the wait."""
    while True:
        try:
            lock = disk.lock(path)
            break
        except BlockingIOError:
            progress("Waiting for another search to update the index", 0, 1)
            time.sleep(0.05)
    try:
        yield
    finally:
        disk.unlock(lock)
