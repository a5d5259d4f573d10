"""Where a .doc file has superscripts and subscripts. Names in brackets are those of [MS-DOC]."""

import struct
from bisect import bisect_right
from collections.abc import Iterator

from crawler.content.documents.binary_runs import TAG_BY_SCRIPT, RaisedRun, uint16, uint32

# Where the file's header [FIB] has the offset and the length of these parts of the table stream.
_STYLES, _CHARACTER_PAGES, _PIECES = 0xA2, 0xFA, 0x1A2
_PAGE = 512
_SCRIPT, _CHARACTER_STYLE = 0x2A48, 0x4A30  # [sprmCIss], [sprmCIstd]
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. With None, the operand starts with its own size."""
_ONE_BYTE_TEXT = 1 << 30


def table_name(stream: bytes) -> str:
    return "1Table" if uint16(stream, 0x0A) & 0x0200 else "0Table"


def raised_runs(stream: bytes, table: bytes) -> Iterator[RaisedRun]:
    pieces = sorted(_pieces(_part(stream, table, _PIECES)))
    piece_ends = [end for _, end, _ in pieces]
    style_scripts = dict(_style_scripts(_part(stream, table, _STYLES)))
    for start, end, properties in _formatted_runs(stream, _part(stream, table, _CHARACTER_PAGES)):
        script = properties.get(_SCRIPT, style_scripts.get(properties.get(_CHARACTER_STYLE, -1), 0))
        if script not in TAG_BY_SCRIPT:
            continue
        for index in range(bisect_right(piece_ends, start), len(pieces)):
            piece_start, piece_end, width = pieces[index]
            if piece_start >= end:
                break
            yield RaisedRun(max(start, piece_start), min(end, piece_end), width, TAG_BY_SCRIPT[script])


def _part(stream: bytes, table: bytes, at: int) -> bytes:
    offset, length = struct.unpack_from("<II", stream, at)
    return table[offset : offset + length]


def _pieces(clx: bytes) -> Iterator[tuple[int, int, int]]:
    """The start and end of each piece of the text, and the width of its characters [PlcPcd]."""
    at = 0
    while clx[at] == 1:  # properties, which come first
        at += 3 + uint16(clx, at + 1)
    count, at = (uint32(clx, at + 1) - 4) // 12, at + 5
    for index in range(count):
        first, last = struct.unpack_from("<II", clx, at + 4 * index)
        place = uint32(clx, at + 4 * (count + 1) + 8 * index + 2)
        start, width = ((place - _ONE_BYTE_TEXT) // 2, 1) if place & _ONE_BYTE_TEXT else (place, 2)
        yield start, start + (last - first) * width, width


def _formatted_runs(stream: bytes, directory: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """The start, end and properties of each run of characters that has any [PlcBteChpx, ChpxFkp]."""
    count = (len(directory) - 4) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", directory, 4 * (count + 1))):
        page = stream[number * _PAGE : (number + 1) * _PAGE]
        runs = page[_PAGE - 1]
        for index in range(runs):
            if at := 2 * page[4 * (runs + 1) + index]:
                start, end = struct.unpack_from("<II", page, 4 * index)
                yield start, end, _properties(page[at + 1 : at + 1 + page[at]])


def _properties(data: bytes) -> dict[int, int]:
    """The operands of a list of properties [Prl], by their codes."""
    properties, at = {}, 0
    while at + 2 < len(data):
        code = uint16(data, at)
        size = _OPERAND_SIZES[code >> 13] or 1 + data[at + 2]
        properties[code] = int.from_bytes(data[at + 2 : at + 2 + size], "little")
        at += 2 + size
    return properties


def _style_scripts(styles: bytes) -> Iterator[tuple[int, int]]:
    """The number of each character style, and whether it raises or lowers text [STSH]."""
    header_size, count, base_size = struct.unpack_from("<HHH", styles)
    at = 2 + header_size
    for number in range(count):
        size = uint16(styles, at)
        style, at = styles[at + 2 : at + 2 + size], at + 2 + size + size % 2
        if style and uint16(style, 2) & 0xF == 2:
            after_name = base_size + 2 + 2 * (uint16(style, base_size) + 1)
            properties = style[after_name + 2 : after_name + 2 + uint16(style, after_name)]
            yield number, _properties(properties).get(_SCRIPT, 0)
