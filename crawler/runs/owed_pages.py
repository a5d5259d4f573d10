"""Copies of the pages that a Store plug-in has stored and the caller of `crawl` has not had yet.

A folder's own pages can be read back, so they need only receipts. A plug-in's cannot.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import xxhash

from crawler.model.records import CrawlIdentity, Record
from crawler.output import disk
from crawler.plugins.protocols import Store


class OwedPages:
    """A Store around another. It keeps each page in a file of its own until `add` gives its receipt."""

    def __init__(self, store: Store, directory: Path) -> None:
        self._store = store
        self._directory = directory

    def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        self._copies = self._directory / f".owed-{crawl.id}"
        disk.make_directory(self._copies)
        return self._store.open(crawl, checkpoint)

    def write(self, records: Sequence[Record]) -> bytes:
        checkpoint = self._store.write(records)
        for record in records:
            if record.kind == "page":
                disk.replace(self._path(record.url), [record.pack()])
        disk.sync_directory(self._copies)
        return checkpoint

    def acknowledge(self) -> None:
        self._store.acknowledge()

    def close(self, *, ended: bool) -> None:
        self._store.close(ended=ended)

    def add(self, url: str) -> None:
        self._path(url).unlink(missing_ok=True)

    def owes_any(self, pages_stored: int) -> bool:
        return any(self._copies.glob("*.page"))

    def pages_owed(self) -> Iterator[Record]:
        """The pages that are stored by now and have no receipt, oldest first."""
        paths = sorted(self._copies.glob("*.page"), key=lambda path: path.stat().st_mtime_ns)
        return (Record.unpack(path.read_bytes()) for path in paths)

    def _path(self, url: str) -> Path:
        return self._copies / f"{xxhash.xxh3_128_hexdigest(url.encode())}.page"
