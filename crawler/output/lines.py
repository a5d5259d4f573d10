"""The lines of one JSONL file, plain or zstd, each with the place where it can be found again."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import zstandard

from crawler.errors import CrawlerError

_READ_BYTES = 32 * 1024
_MOST_READ_BYTES = 1024 * 1024
_HEAD_BYTES, _ENDING_BYTES = 16 * 1024, 256
_SHORT_LAST_FIELDS = re.compile(rb'(?:,"\w+":(?:"[\w./]*+"|true))*+\}\n')


class BadFile(CrawlerError):
    """A file does not hold what an output file should."""


def open_plainly(path: Path) -> BinaryIO:
    return path.open("rb", buffering=_READ_BYTES)


@dataclass(frozen=True, slots=True)
class Source:
    """One file of a stream."""

    path: Path
    part: int = 1
    end: int = sys.maxsize
    """Bytes from here on are not acknowledged."""
    later_path: Path | None = None
    """The name that a running sink may give it at any moment."""

    opener: Callable[[Path], BinaryIO] = open_plainly

    @property
    def is_compressed(self) -> bool:
        return self.path.name.endswith(".zst")

    def open(self) -> BinaryIO:
        try:
            return self.opener(self.path)
        except FileNotFoundError:
            if self.later_path is None:
                raise
            return self.opener(self.later_path)


@dataclass(slots=True)
class Line:
    source: Source
    offset: int
    """Where the line starts in a plain file, or its zstd frame in a compressed one."""
    index: int
    """How many lines of that frame come before it."""
    number: int
    """Counted from the start of the scan."""
    data: bytes

    def parse(self) -> dict[str, Any]:
        try:
            record = orjson.loads(self.data)
        except ValueError:
            record = None
        if not isinstance(record, dict) or not isinstance(record.get("url"), str):
            raise self.bad("is not a JSON record with a url")
        return record

    def parse_without_html(self) -> dict[str, Any]:
        """A page's record, which may lack its formats and what an Enricher added.

        The HTML is nearly all of a line. The fields that describe the page come before it, except for
        a few short ones at the very end. A line of any other build is parsed whole.
        """
        data = self.data
        start = data.find(b',"html":"', 0, _HEAD_BYTES)
        if start < 0 or len(data) - start < _ENDING_BYTES or not data.startswith(b'{"url":"'):
            return self.parse()
        if not (ending := _SHORT_LAST_FIELDS.search(data, len(data) - _ENDING_BYTES)):
            return self.parse()
        try:
            record: dict[str, Any] = orjson.loads(data[:start] + ending[0])
        except ValueError:  # that was a key within another field
            return self.parse()
        return record if "body_hash" in record else self.parse()

    def bad(self, why: str) -> BadFile:
        return BadFile(f"line {self.number} of {self.source.path} {why}: mend or remove that line")


def scan(source: Source, offset: int = 0) -> Iterator[Line]:
    """The lines from `offset` on, less blank ones and a byte-order mark."""
    with source.open() as file:
        if offset:
            file.seek(offset)
        split = _compressed if source.is_compressed else _plain
        for number, (start, index, data) in enumerate(split(file, source, offset), 1):
            data = data.removeprefix(codecs.BOM_UTF8)
            if data and not data.isspace():
                yield Line(source, start, index, number, data)


def _plain(file: BinaryIO, source: Source, offset: int) -> Iterator[tuple[int, int, bytes]]:
    """`readline` would look at a long line byte by byte."""
    pieces: list[bytes | memoryview] = []  # of a line that is not yet whole
    size = _READ_BYTES
    while offset < source.end and (block := file.read(size)):
        position, view = 0, memoryview(block)
        while offset < source.end and (end := block.find(b"\n", position) + 1):
            data = b"".join([*pieces, view[position:end]]) if pieces else block[position:end]
            yield offset, 0, data
            pieces, position, offset = [], end, offset + len(data)
        if position < len(block):
            pieces.append(view[position:])
        size = min(2 * size, _MOST_READ_BYTES)
    if pieces and offset < source.end:
        yield offset, 0, b"".join(pieces)


def _compressed(file: BinaryIO, source: Source, offset: int) -> Iterator[tuple[int, int, bytes]]:
    pieces: list[bytes] = []  # of a line that is not yet whole
    start, index = offset, 0
    for frame, data in _inflate(file, source, offset):
        position = 0
        if not pieces and frame != start:
            start, index = frame, 0
        while end := data.find(b"\n", position) + 1:
            yield start, index, b"".join([*pieces, data[position:end]])
            pieces, position, index = [], end, index + 1
        if position < len(data):
            pieces.append(data[position:])
    if pieces:
        yield start, index, b"".join(pieces)


def _inflate(file: BinaryIO, source: Source, offset: int) -> Iterator[tuple[int, bytes]]:
    """Decompressed pieces, each with its frame's offset."""
    decompressor, data = zstandard.ZstdDecompressor(), b""
    while offset < source.end and (data := data or file.read(_READ_BYTES)):
        start, frame = offset, decompressor.decompressobj()
        while not frame.eof:
            try:
                if not (data := data or file.read(_READ_BYTES)):
                    raise zstandard.ZstdError("it ends too soon")
                yield start, frame.decompress(data)
            except zstandard.ZstdError as error:
                raise BadFile(f"{source.path} is not whole zstd data ({error}): copy it again") from None
            offset += len(data) - len(frame.unused_data)
            data = frame.unused_data
