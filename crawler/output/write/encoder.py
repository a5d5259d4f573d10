"""From records to the bytes that each file gains: frames, rotation and digests. It does no I/O."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import xxhash
import zstandard

from crawler.errors import CrawlerError
from crawler.model.records import Record
from crawler.output.layout import WARC, Layout
from crawler.output.state import Extent, Mark
from crawler.output.warc import warcinfo

FRAME_BYTES = 128 * 1024
"""A frame ends with the line that takes it past this, so that any one record is cheap to reach."""


@dataclass(slots=True)
class Growth:
    """What one file gains from a batch."""

    end: Extent
    pieces: list[bytes] = field(default_factory=list)


@dataclass(slots=True)
class _File:
    name: str
    compressed: bool
    size: int
    hasher: xxhash.xxh3_64
    lines: list[bytes] = field(default_factory=list)
    waiting: int = 0
    """The bytes in `lines`, which are not yet counted in `size`."""

    def extent(self) -> Extent:
        return Extent(self.size, self.hasher.hexdigest())


class Encoder:
    """Goes on from `mark`. `hashers` have read the files of its part, and are keyed by stream."""

    def __init__(self, layout: Layout, mark: Mark, hashers: dict[str, xxhash.xxh3_64]) -> None:
        self.mark = mark
        self._layout = layout
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self._files = {
            stream: self._file(stream, extent.size, hashers[stream]) for stream, extent in mark.files.items()
        }
        self._growth: dict[str, Growth] = {}

    def encode(self, records: Iterable[Record]) -> dict[str, Growth]:
        """Advance `mark` past the records, and return what to append, by file name."""
        self._growth = {}
        if self.mark.part == 1 and not self._files:
            self._start_part()  # the first part exists even when empty; later ones wait for a record
        count = self.mark.records
        for record in records:
            if not self._files:
                self._start_part()
            count += 1
            if self._add(record):
                self.mark = self._settle(count).sealed()
                self._files = {}
        self.mark = self._settle(count)
        return self._growth

    def _file(self, stream: str, size: int, hasher: xxhash.xxh3_64) -> _File:
        name = self._layout.name(stream, self.mark.part)
        return _File(name, self._layout.compress and stream != WARC, size, hasher)

    def _start_part(self) -> None:
        for stream in self._layout.streams:
            file = self._files[stream] = self._file(stream, 0, xxhash.xxh3_64())
            if stream == WARC:
                file.lines.append(warcinfo(self._layout.name(WARC, self.mark.part, finished=True)))
            self._flush(file)  # a zstd file needs a frame even when it has no content

    def _add(self, record: Record) -> bool:
        """Take in one record, and say whether the part is now full."""
        limit, full = self._layout.rotate_bytes, False
        for stream, data in record.parts.items():
            if (file := self._files.get(stream)) is None:
                if stream == "file":
                    continue
                raise CrawlerError(f"a record has a {stream!r} part, for which this crawl has no file")
            file.lines.append(data)
            file.waiting += len(data)
            if file.waiting >= FRAME_BYTES or (limit and file.size + file.waiting >= limit):
                self._flush(file)
                full = full or bool(limit and file.size >= limit)
        return full

    def _flush(self, file: _File) -> None:
        piece = b"".join(file.lines)
        if file.compressed:
            piece = self._compress(piece)
        file.lines, file.waiting = [], 0
        file.size += len(piece)
        file.hasher.update(piece)
        growth = self._growth.setdefault(file.name, Growth(file.extent()))
        growth.end = file.extent()
        growth.pieces.append(piece)

    def _settle(self, count: int) -> Mark:
        for file in self._files.values():
            if file.lines:
                self._flush(file)
        extents = {stream: file.extent() for stream, file in self._files.items()}
        return replace(self.mark, records=count, files=extents)
