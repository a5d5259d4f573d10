"""Streaming readers of output, in any layout. All are safe while a sink is writing."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

import xxhash

from crawler.errors import UsageError
from crawler.output.layout import LINE_STREAMS
from crawler.output.lines import BadFile, Line, Source, scan
from crawler.output.read.view import NoOutput, View

START = "0"
"""The cursor before the first record."""
_LOCATOR = re.compile(r"([1-9][0-9]{0,11})-([0-9]{1,15})-([0-9]{1,15})-([0-9a-f]{8})")


class Locator(NamedTuple):
    """Where a line is. `check` tells it from another line that a rollback may have put there."""

    part: int
    offset: int
    line: int
    check: str

    @classmethod
    def of(cls, line: Line) -> Self:
        return cls(line.source.part, line.offset, line.index, check_of(line.data))

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _LOCATOR.fullmatch(text)):
            raise _bad_cursor()
        return cls(int(match[1]), int(match[2]), int(match[3]), match[4])

    def __str__(self) -> str:
        return f"{self.part}-{self.offset}-{self.line}-{self.check}"


def check_of(data: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data)[:8]


def _bad_cursor() -> UsageError:
    return UsageError("that position is not in this crawl's output: start again without a cursor")


def _check_stream(stream: str) -> None:
    if stream not in LINE_STREAMS:
        raise UsageError(f"there is no such output file: choose from {', '.join(LINE_STREAMS)}")


def read(path: Path, stream: str = "pages") -> Iterator[dict[str, Any]]:
    """Every record of one stream of a folder, or of a single file, in the order written."""
    _check_stream(stream)
    return (line.parse() for line in View(path).lines(stream))


def _seek(source: Source, locator: Locator) -> tuple[Line, Iterator[Line]]:
    """The line at `locator`, and those after it in the same file."""
    lines = scan(source, locator.offset)
    try:
        line = next(
            (each for each in lines if (each.offset, each.index) >= (locator.offset, locator.line)), None
        )
    except (BadFile, OSError):
        line = None  # no frame starts there, or the file cannot be that long
    if line is None or Locator.of(line) != locator:
        raise _bad_cursor()
    return line, lines


def line_at(view: View, stream: str, locator: str) -> Line:
    place = Locator.parse(locator)
    if (source := view.source(stream, place.part)) is None:
        raise _bad_cursor()
    if not view.is_here(source):
        raise UsageError(f"that record is in part {place.part}, which was moved away: read it where it went")
    return _seek(source, place)[0]


def read_at(directory: Path, stream: str, locator: str) -> dict[str, Any]:
    """The record that `read_from` gave with this locator."""
    _check_stream(stream)
    try:
        return line_at(View(directory), stream, locator).parse()
    except (NoOutput, BadFile):
        raise _bad_cursor() from None


def lines_after(view: View, stream: str, cursor: str) -> Iterator[Line]:
    if cursor == START:
        return view.lines(stream)
    place = Locator.parse(cursor)
    if (source := view.source(stream, place.part)) is None:
        raise _bad_cursor()
    later = view.lines(stream, place.part + 1)
    return chain(_seek(source, place)[1], later) if view.is_here(source) else later


def read_from(
    directory: Path, stream: str, cursor: str | None, limit: int, max_bytes: int
) -> tuple[list[tuple[str, dict[str, Any]]], str]:
    """Up to `limit` (locator, record) pairs after `cursor`, and the cursor to go on from.

    Their lines total at most `max_bytes`, except that the first is given whatever its size. An empty
    list means that nothing more is written yet. A record's locator is also the cursor after it.
    """
    _check_stream(stream)
    if limit < 1:
        raise UsageError("the limit must be at least 1")
    cursor = cursor or START
    try:
        view = View(directory)
    except NoOutput:  # the sink has yet to open it
        if cursor != START:
            raise _bad_cursor() from None
        return [], START
    records: list[tuple[str, dict[str, Any]]] = []
    for line in lines_after(view, stream, cursor):
        max_bytes -= len(line.data)
        if records and max_bytes < 0:
            break
        cursor = str(Locator.of(line))
        records.append((cursor, line.parse()))
        if len(records) == limit:
            break
    return records, cursor
