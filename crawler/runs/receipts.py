"""Which of a folder's pages the caller of `crawl` has had, so that a later call can yield the rest."""

import os
from array import array
from collections.abc import Iterator
from pathlib import Path

import xxhash

from crawler.model.records import Record
from crawler.output import disk
from crawler.output.read.view import View

RECEIPTS_FILE = ".yielded"
_HASH_BYTES = 8


def _hash(text: str) -> bytes:
    return xxhash.xxh3_64_digest(text.encode())


class PageReceipts:
    """A file of hashes: the crawl's id, then the URL of each page that was had.

    It names pages rather than a position, since after a power cut they may be stored in another order.
    It is not synced: a receipt that is lost costs a repeat, and never a page.
    """

    def __init__(self, directory: Path, crawl_id: str) -> None:
        self._directory, self._path = directory, directory / RECEIPTS_FILE
        if not self._is_for(crawl_id):  # what is stored so far was not crawled for an iterator
            stored = [_hash(line.parse()["url"]) for line in View(directory).lines("link_graph")]
            disk.replace(self._path, [_hash(crawl_id), *stored])
            disk.sync_directory(directory)
        self._file = self._path.open("ab", buffering=0)
        size = self._file.seek(0, os.SEEK_END)
        self._file.truncate(size - size % _HASH_BYTES)
        self._count = size // _HASH_BYTES - 1

    def _is_for(self, crawl_id: str) -> bool:
        try:
            with self._path.open("rb") as file:
                return file.read(_HASH_BYTES) == _hash(crawl_id)
        except FileNotFoundError:
            return False

    def add(self, url: str) -> None:
        self._file.write(_hash(url))
        self._count += 1

    def owes_any(self, pages_stored: int) -> bool:
        return self._count != pages_stored

    def pages_owed(self) -> Iterator[Record]:
        """The pages that are stored by now and have no receipt. They are read as they are asked for."""
        return self._without_receipt(View(self._directory))

    def _without_receipt(self, view: View) -> Iterator[Record]:
        had = set(array("Q", self._path.read_bytes()))
        owed: dict[str, dict[str, bytes]] = {}
        for line in view.lines("link_graph"):  # which is much smaller than the pages
            url = line.parse()["url"]
            if array("Q", _hash(url))[0] not in had:
                owed[url] = {"link_graph": line.data}
        if not owed:
            return
        for line in view.lines("changes"):
            if parts := owed.get(line.parse()["url"]):
                parts["changes"] = line.data
        for line in view.lines("pages"):
            url = line.parse()["url"]
            if url in owed:
                yield Record("page", url, owed.pop(url) | {"pages": line.data})

    def close(self) -> None:
        self._file.close()
