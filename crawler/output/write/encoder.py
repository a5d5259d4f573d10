"""From records to the bytes that each file gains: frames, rotation and digests. It does no I/O."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import xxhash
import zstandard

from crawler.errors import CrawlerError
from crawler.model.records import Record
from crawler.output.layout import WARC, Layout
from crawler.output.state import Checkpoint, Extent
from crawler.output.warc import warcinfo

FRAME_BYTES = 128 * 1024
"""A frame ends with the line that takes it past this, so that any one record is cheap to reach."""


@dataclass(slots=True)
class Append:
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
    buffered: int = 0
    """The bytes in `lines`, which are not yet counted in `size`."""

    def extent(self) -> Extent:
        return Extent(self.size, self.hasher.hexdigest())


class Encoder:
    """Turns batches of records into appends, going on from `checkpoint`.

    `hashers` have read the files of the checkpoint's part, and are keyed by stream.
    """

    def __init__(self, layout: Layout, checkpoint: Checkpoint, hashers: dict[str, xxhash.xxh3_64]) -> None:
        self.checkpoint = checkpoint
        self._layout = layout
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self._files = {
            stream: self._file(stream, extent.size, hashers[stream])
            for stream, extent in checkpoint.files.items()
        }
        self._appends: dict[str, Append] = {}

    def encode(self, records: Iterable[Record]) -> dict[str, Append]:
        """Advance `checkpoint` past the records, and return what to append, by file name."""
        self._appends = {}
        if self.checkpoint.part == 1 and not self._files:
            self._start_part()  # the first part exists even when empty; later ones wait for a record
        count = self.checkpoint.records
        for record in records:
            if not self._files:
                self._start_part()
            count += 1
            if self._add(record):
                self.checkpoint = self._flush_all(count).sealed()
                self._files = {}
        self.checkpoint = self._flush_all(count)
        return self._appends

    def end_part(self) -> None:
        """Let the next record start a new part."""
        if self._files:
            self.checkpoint, self._files = self.checkpoint.sealed(), {}

    def _file(self, stream: str, size: int, hasher: xxhash.xxh3_64) -> _File:
        name = self._layout.name(stream, self.checkpoint.part)
        return _File(name, self._layout.compress and stream != WARC, size, hasher)

    def _start_part(self) -> None:
        for stream in self._layout.streams:
            file = self._files[stream] = self._file(stream, 0, xxhash.xxh3_64())
            if stream == WARC:
                file.lines.append(warcinfo(self._layout.name(WARC, self.checkpoint.part, finished=True)))
            self._flush(file)  # a zstd file needs a frame even when it has no content

    def _add(self, record: Record) -> bool:
        """Take in one record, and say whether the part is now full."""
        limit = self._layout.rotate_bytes
        full = False
        for stream, data in record.parts.items():
            if (file := self._files.get(stream)) is None:
                if stream == "file":
                    continue
                raise CrawlerError(f"a record has {stream!r} data, for which this crawl has no file")
            file.lines.append(data)
            file.buffered += len(data)
            if file.buffered >= FRAME_BYTES or (limit and file.size + file.buffered >= limit):
                self._flush(file)
                if limit and file.size >= limit:
                    full = True
        return full

    def _flush(self, file: _File) -> None:
        piece = b"".join(file.lines)
        if file.compressed:
            piece = self._compress(piece)
        file.lines, file.buffered = [], 0
        file.size += len(piece)
        file.hasher.update(piece)
        append = self._appends.setdefault(file.name, Append(file.extent()))
        append.end = file.extent()
        append.pieces.append(piece)

    def _flush_all(self, count: int) -> Checkpoint:
        """Flush every file, and return the checkpoint after `count` records."""
        for file in self._files.values():
            if file.lines:
                self._flush(file)
        extents = {stream: file.extent() for stream, file in self._files.items()}
        return replace(self.checkpoint, records=count, files=extents)
