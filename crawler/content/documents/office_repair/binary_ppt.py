"""The texts of a .ppt file, with their styles, and its links. Names in brackets are those of [MS-PPT]."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from crawler.content.documents.office_repair.binary_runs import StyledRun, text_until_null, uint16
from crawler.content.documents.office_repair.run_styles import PLAIN, RunStyle
from crawler.content.documents.symbol_fonts import symbol_font

STREAM = "PowerPoint Document"
_WIDTH_BY_TEXT_RECORD = {0x0FA0: 2, 0x0FA8: 1}  # [TextCharsAtom], [TextBytesAtom]
_SHAPE, _TAG_DATA, _TEXT_HEADER, _TEXT_STYLES, _EXTENDED_STYLES = 0xF00A, 0x138B, 0x0F9F, 0x0FA1, 0x0FAC
_FONT, _LINK, _STRING = 0x0FB7, 0x0FD3, 0x0FBA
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
_FONT_STYLE, _FONT_NUMBER, _PRIVATE_FONT_NUMBER, _POSITION = 0xFFFF, 0x10000, 0x800000, 0x80000


class CharacterRun(NamedTuple):
    start: int
    end: int
    position: int
    """How far above the line it stands."""
    extension: int
    """Which of the styles in its box's extension it has [pp9rt]."""
    font: int | None
    private_font: int | None


class TextBox(NamedTuple):
    text: str
    offset: int
    """Where the text is in the stream."""
    width: int
    levels: list[int]
    """How deep in a list each character is."""
    runs: list[CharacterRun]
    extension: bytes


def styled_runs(stream: bytes) -> Iterator[StyledRun]:
    fonts: dict[int | None, str] = {}
    for kind, start, end in _records(stream):
        if kind == _FONT:  # its number is in its header
            fonts[uint16(stream, start - 8) >> 4] = symbol_font(text_until_null(stream[start:end]))
    for box in text_boxes(stream):
        for run in box.runs:
            style = RunStyle(font=fonts.get(run.font, ""), private_font=fonts.get(run.private_font, ""))
            if run.position:
                style = style._replace(tag="sup" if run.position > 0 else "sub")
            if style != PLAIN:
                start, end = box.offset + run.start * box.width, box.offset + run.end * box.width
                yield StyledRun(start, end, box.width, style)


def links(stream: bytes) -> Iterator[str]:
    """The address of each link [ExHyperlinkContainer], which is its string number 1."""
    is_in_link = False
    for kind, start, end in _records(stream):
        is_in_link = kind == _LINK or (is_in_link and kind == _STRING)
        if is_in_link and kind == _STRING and uint16(stream, start - 8) >> 4 == 1:
            yield text_until_null(stream[start:end])


def text_boxes(stream: bytes) -> Iterator[TextBox]:
    """The texts that have styles of their own."""
    text = extension = b""
    offset = width = 0
    for kind, start, end in _records(stream):
        if kind == _SHAPE:
            extension = b""
        elif kind == _TAG_DATA and end - start > 8 and uint16(stream, start + 2) == _EXTENDED_STYLES:
            extension = stream[start + 8 : end]
        elif kind == _TEXT_HEADER:
            text = b""
        elif kind in _WIDTH_BY_TEXT_RECORD:
            text, offset, width = stream[start:end], start, _WIDTH_BY_TEXT_RECORD[kind]
        elif kind == _TEXT_STYLES and text:
            styles, length = stream[start:end], len(text) // width
            levels, at = _paragraph_levels(styles, length)
            runs = list(_character_runs(styles[at:], length))
            decoded = text.decode("utf-16le" if width == 2 else "latin-1", "replace")
            yield TextBox(decoded, offset, width, levels, runs, extension)
            text = b""


def _records(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each record that holds no others, at any depth."""
    at = 0
    while at + 8 <= len(stream):
        version, kind, size = struct.unpack_from("<HHI", stream, at)
        at += 8
        if version & 0xF != 0xF:
            yield kind, at, at + size
            at += size


def _paragraph_levels(styles: bytes, length: int) -> tuple[list[int], int]:
    """Each character's level, and where the runs of paragraphs end. They cover one character more."""
    levels: list[int] = []
    at = 0
    while len(levels) <= length and at + 10 <= len(styles):
        count, level, mask = struct.unpack_from("<IHI", styles, at)
        levels += [level] * min(count, length + 1)
        at += 10 + size_of(mask, _PARAGRAPH_FIELDS)
        if mask & _TAB_STOPS:
            at += 2 + 4 * uint16(styles, at)
        at += size_of(mask, _FIELDS_AFTER_TAB_STOPS)
    return levels, at


def _character_runs(styles: bytes, length: int) -> Iterator[CharacterRun]:
    at = covered = 0
    while covered < length and at + 8 <= len(styles):
        count, mask = struct.unpack_from("<II", styles, at)
        at += 8
        fields = {}
        for bits, size in _CHARACTER_FIELDS:
            if mask & bits:
                fields[bits], at = uint16(styles, at), at + size
        extension = fields.get(_FONT_STYLE, 0) >> 10 & 0xF
        position = 0
        if mask & _POSITION:
            position, at = struct.unpack_from("<h", styles, at)[0], at + 2
        font, private_font = fields.get(_FONT_NUMBER), fields.get(_PRIVATE_FONT_NUMBER)
        yield CharacterRun(covered, min(covered + count, length), position, extension, font, private_font)
        covered += count


def size_of(mask: int, fields: tuple[tuple[int, int], ...]) -> int:
    """The bytes taken by those of the fields that a mask says are there."""
    return sum(size for bits, size in fields if mask & bits)
