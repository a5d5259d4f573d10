"""Where a .ppt file has superscripts and subscripts. Names in brackets are those of [MS-PPT]."""

import struct
from collections.abc import Iterator

from crawler.content.documents.binary_runs import RaisedRun, uint16, uint32

_WIDTH_BY_TEXT_RECORD = {0x0FA0: 2, 0x0FA8: 1}  # [TextCharsAtom], [TextBytesAtom]
_TEXT_HEADER, _TEXT_STYLES = 0x0F9F, 0x0FA1
# A run's properties start with a mask. Each field follows, with this size, if one of these bits is set.
_PARAGRAPH_FIELDS = (
    (0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2), (0x4000, 2),
    (0x100, 2), (0x400, 2), (0x8000, 2),
)  # fmt: skip
_TAB_STOPS = 0x100000
_FIELDS_AFTER_TAB_STOPS = ((0x10000, 2), (0xE0000, 2), (0x200000, 2))
_CHARACTER_FIELDS = (
    (0xFFFF, 2), (0x10000, 2), (0x200000, 2), (0x400000, 2), (0x800000, 2), (0x20000, 2), (0x40000, 4),
)  # fmt: skip
_POSITION = 0x80000


def raised_runs(stream: bytes) -> Iterator[RaisedRun]:
    text_start = length = width = 0
    for kind, start, end in _records(stream):
        if kind == _TEXT_HEADER:
            length = 0
        elif kind in _WIDTH_BY_TEXT_RECORD:
            text_start, width = start, _WIDTH_BY_TEXT_RECORD[kind]
            length = (end - start) // width
        elif kind == _TEXT_STYLES and length:
            for first, last, position in _positions(stream[start:end], length):
                tag = "sup" if position > 0 else "sub"
                yield RaisedRun(text_start + first * width, text_start + last * width, width, tag)


def _records(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each record that holds no others, at any depth."""
    at = 0
    while at + 8 <= len(stream):
        version, kind, size = struct.unpack_from("<HHI", stream, at)
        at += 8
        if version & 0xF != 0xF:
            yield kind, at, at + size
            at += size


def _positions(styles: bytes, length: int) -> Iterator[tuple[int, int, int]]:
    """The first character and the end of each run that is off the line, and how far [StyleTextPropAtom]."""
    at, covered = _after_paragraphs(styles, length), 0
    while covered < length and at + 8 <= len(styles):
        count, mask = struct.unpack_from("<II", styles, at)
        at += 8 + _size(mask, _CHARACTER_FIELDS)
        if mask & _POSITION:
            if position := struct.unpack_from("<h", styles, at)[0]:
                yield covered, min(covered + count, length), position
            at += 2
        covered += count


def _after_paragraphs(styles: bytes, length: int) -> int:
    """Where the runs of characters start. Those of paragraphs come first, and cover one more character."""
    at = covered = 0
    while covered <= length and at + 10 <= len(styles):
        covered, mask = covered + uint32(styles, at), uint32(styles, at + 6)
        at += 10 + _size(mask, _PARAGRAPH_FIELDS)
        if mask & _TAB_STOPS:
            at += 2 + 4 * uint16(styles, at)
        at += _size(mask, _FIELDS_AFTER_TAB_STOPS)
    return at


def _size(mask: int, fields: tuple[tuple[int, int], ...]) -> int:
    return sum(size for bits, size in fields if mask & bits)
