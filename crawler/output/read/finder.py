"""Finding many lines of one stream by their locators, as a recrawl does for each unchanged page."""

from collections import OrderedDict
from dataclasses import replace
from typing import BinaryIO

from crawler import limits
from crawler.output.lines import BadFile, Line, Source, scan
from crawler.output.read.reader import Locator, check_of, line_at
from crawler.output.read.view import View

_MOST_FRAME_BYTES = 16 * limits.MIB
_FIRST_READ_BYTES = 4096


class LineFinder:
    """Gives what `line_at` does, but keeps its file open, and remembers the zstd frames last unpacked."""

    def __init__(self, view: View, stream: str) -> None:
        self._view, self._stream = view, stream
        self._open: tuple[Source, BinaryIO] | None = None
        self._frames: OrderedDict[tuple[int, int], list[Line]] = OrderedDict()
        self._frame_bytes = 0

    def line_at(self, locator: str) -> Line:
        place = Locator.parse(locator)
        try:
            line = self._find(place)
        except (BadFile, OSError):
            line = None
        if line and check_of(line.data) == place.check:
            return line
        return line_at(self._view, self._stream, locator)  # which copes with odd files, or says what is wrong

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open, self._frame_bytes = None, 0
        self._frames.clear()

    def _find(self, place: Locator) -> Line | None:
        source = self._view.source(self._stream, place.part)
        if source is None or place.offset >= source.end:
            return None
        if source.is_compressed:
            frame = self._frame(source, place.offset)
            return frame[place.line] if place.line < len(frame) else None
        return Line(source, place.offset, 0, 1, _read_line(self._file(source), place.offset))

    def _file(self, source: Source) -> BinaryIO:
        if not self._open or self._open[0] is not source:
            self.close()
            self._open = source, source.open()
        return self._open[1]

    def _frame(self, source: Source, offset: int) -> list[Line]:
        """The lines of the frame at `offset`. Of a frame that is huge, only the first ones."""
        key = source.part, offset
        if key not in self._frames:
            lines, size = [], 0
            for line in scan(replace(source, end=offset + 1), offset):
                lines.append(line)
                size += len(line.data)
                if size > _MOST_FRAME_BYTES:
                    break
            while self._frames and self._frame_bytes + size > _MOST_FRAME_BYTES:
                _, oldest = self._frames.popitem(last=False)
                self._frame_bytes -= sum(len(line.data) for line in oldest)
            self._frames[key] = lines
            self._frame_bytes += size
        self._frames.move_to_end(key)
        return self._frames[key]


def _read_line(file: BinaryIO, offset: int) -> bytes:
    file.seek(offset)
    pieces: list[bytes] = []
    size = _FIRST_READ_BYTES
    while piece := file.read(size):
        if end := piece.find(b"\n") + 1:
            return b"".join([*pieces, memoryview(piece)[:end]])
        pieces.append(piece)
        size = min(4 * size, 16 * _FIRST_READ_BYTES)
    return b"".join(pieces)
