"""Where a .doc file has its text and its text boxes. Names in brackets are those of [MS-DOC]."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from crawler.content.documents.office_repair.binary_runs import NOTHING, uint16, uint32
from crawler.content.documents.storage import stream_of, with_stream

STREAM = "WordDocument"
# Where the file's header [FIB] has the offset and the length of these parts of the table stream.
_FOOTNOTES, _PIECES, _ENDNOTES = 0xAA, 0x1A2, 0x20A
_TEXT_LENGTHS = 0x4C
"""Where it has the lengths of the main text, of five other texts that follow it, and of the text boxes."""
_ONE_BYTE_TEXT = 1 << 30


class Piece(NamedTuple):
    """A piece of the text, by its bytes in the main stream."""

    start: int
    end: int
    width: int
    """The bytes of one character: 1 or 2."""


class WordFile:
    def __init__(self, body: bytes) -> None:
        self.stream = stream_of(body, STREAM)
        self._table = stream_of(body, "1Table" if uint16(self.stream, 0x0A) & 0x0200 else "0Table")

    def part(self, at: int) -> bytes:
        """The part of the table stream whose offset and length the header has there."""
        offset, length = struct.unpack_from("<II", self.stream, at)
        return self._table[offset : offset + length]

    def pieces(self) -> Iterator[Piece]:
        """In the order of the text [PlcPcd]."""
        clx, at = self.part(_PIECES), 0
        while clx[at] == 1:  # properties, which come first
            at += 3 + uint16(clx, at + 1)
        count, at = (uint32(clx, at + 1) - 4) // 12, at + 5
        for index in range(count):
            first, last = struct.unpack_from("<II", clx, at + 4 * index)
            place = uint32(clx, at + 4 * (count + 1) + 8 * index + 2)
            start, width = ((place - _ONE_BYTE_TEXT) // 2, 1) if place & _ONE_BYTE_TEXT else (place, 2)
            yield Piece(start, start + (last - first) * width, width)


def text_boxes_alone(body: bytes) -> bytes | None:
    """A copy of the file whose main text is that of its text boxes, which anydoc does not read."""
    file = WordFile(body)
    *earlier_lengths, length = struct.unpack_from("<7I", file.stream, _TEXT_LENGTHS)
    if not length:
        return None
    stream, to_blank = bytearray(file.stream), sum(earlier_lengths)
    struct.pack_into("<7I", stream, _TEXT_LENGTHS, to_blank + length, 0, 0, 0, 0, 0, 0)
    for notes in (_FOOTNOTES, _ENDNOTES):
        struct.pack_into("<II", stream, notes, 0, 0)
    for start, end, width in file.pieces():
        count = min(to_blank, len(stream[start:end]) // width)
        stream[start : start + count * width] = ord(NOTHING).to_bytes(width, "little") * count
        to_blank -= count
    return with_stream(body, STREAM, bytes(stream))
