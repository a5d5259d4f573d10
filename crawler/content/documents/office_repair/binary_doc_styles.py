"""Where a .doc file has styled text. Names in brackets are those of [MS-DOC]."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from crawler.content.documents.office_repair.binary_doc import WordFile
from crawler.content.documents.office_repair.binary_runs import (
    TAG_BY_SCRIPT,
    StyledRun,
    text_until_null,
    uint16,
)
from crawler.content.documents.office_repair.run_styles import PLAIN, RunStyle
from crawler.content.documents.symbol_fonts import symbol_font

# Where the file's header [FIB] has the offset and the length of these parts of the table stream.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _FONTS = 0xA2, 0xFA, 0x102, 0x112
_PAGE = 512
_SCRIPT, _CHARACTER_STYLE, _FONT = 0x2A48, 0x4A30, 0x4A4F  # [sprmCIss], [sprmCIstd], [sprmCRgFtc0]
_SYMBOL, _HIDDEN, _DELETED = 0x6A09, 0x083C, 0x0800  # [sprmCSymbol], [sprmCFVanish], [sprmCFRMarkDel]
_RELATIVE = 0x80
"""A switch with this bit says whether it is the opposite of the style's [ToggleOperand]."""
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. With None, the operand starts with its own size."""
_OF_PARAGRAPHS, _OF_CHARACTERS = 1, 2
_MOST_BASES = 4
_FIELD_START = "\x13"
_FIELD_MARK = re.compile("[\x13-\x15]")
"""These start a field, part its code from its text, and end it. Each is in a run of its own."""

Properties = dict[int, int]
"""Operands, by the codes of their properties."""


def styled_runs(file: WordFile) -> Iterator[StyledRun]:
    """A field's code is left as it is unless it is hidden, since a raised link must stay a link."""
    is_in_code, last_end = False, 0
    for run in _all_styled_runs(file):
        is_in_code = is_in_code and run.start == last_end
        text = file.stream[run.start : run.end].decode("utf-16le" if run.width == 2 else "latin-1", "replace")
        if marks := _FIELD_MARK.findall(text):
            is_in_code = marks[-1] == _FIELD_START
        if run.style.is_hidden or not is_in_code:
            yield run
        last_end = run.end


def _all_styled_runs(file: WordFile) -> Iterator[StyledRun]:
    styles = _named_styles(file.part(_STYLES))
    fonts = dict(enumerate(_symbol_fonts(file.part(_FONTS))))
    pieces, paragraphs = sorted(file.pieces()), sorted(_paragraphs(file))
    for run_start, run_end, own in _character_runs(file):
        of_style = styles.get(own.get(_CHARACTER_STYLE, -1), {})
        for start, end, paragraph_style in _overlaps(run_start, run_end, paragraphs):
            of_paragraph = {_HIDDEN: styles.get(paragraph_style, {}).get(_HIDDEN, 0)}
            style, symbol = _style_and_symbol([of_paragraph, of_style, own], fonts)
            if style != PLAIN or symbol:
                for first, last, width in _overlaps(start, end, pieces):
                    yield StyledRun(first, last, width, style, symbol)


def _overlaps(start: int, end: int, spans: Sequence[tuple[int, int, int]]) -> Iterator[tuple[int, int, int]]:
    """The sorted spans, each with its value, cut to what lies between a start and an end."""
    for index in range(bisect_right(spans, start, key=lambda span: span[1]), len(spans)):
        span_start, span_end, value = spans[index]
        if span_start >= end:
            break
        yield max(start, span_start), min(end, span_end), value


def _combined(layers: list[Properties]) -> Properties:
    """Each layer outranks those before it."""
    properties: Properties = {}
    for layer in layers:
        was_hidden = properties.get(_HIDDEN, 0) & 1
        properties |= layer
        if layer.get(_HIDDEN, 0) & _RELATIVE:
            properties[_HIDDEN] ^= was_hidden
    return properties


def _style_and_symbol(layers: list[Properties], fonts: dict[int, str]) -> tuple[RunStyle, str]:
    properties = _combined(layers)
    is_hidden = bool((properties.get(_HIDDEN, 0) | properties.get(_DELETED, 0)) & 1)
    font, symbol = properties.get(_FONT, -1), ""
    if _SYMBOL in properties:
        code, font = divmod(properties[_SYMBOL] & 0xFFFFFFFF, 0x10000)
        symbol = text_until_null(code.to_bytes(2, "little"))
    return RunStyle(TAG_BY_SCRIPT.get(properties.get(_SCRIPT, 0), ""), is_hidden, fonts.get(font, "")), symbol


def _formatting(file: WordFile, directory_at: int, entry_size: int) -> Iterator[tuple[int, int, bytes]]:
    """The start and end of each run or paragraph, and the rest of its page from its formatting on [Fkp]."""
    directory = file.part(directory_at)
    count = (len(directory) - 4) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", directory, 4 * (count + 1))):
        page = file.stream[number * _PAGE : (number + 1) * _PAGE]
        entries = page[_PAGE - 1]
        for index in range(entries):
            start, end = struct.unpack_from("<II", page, 4 * index)
            at = 2 * page[4 * (entries + 1) + entry_size * index]
            yield start, end, page[at:] if at else bytes(4)


def _character_runs(file: WordFile) -> Iterator[tuple[int, int, Properties]]:
    for start, end, formatting in _formatting(file, _CHARACTER_PAGES, 1):
        yield start, end, _properties(formatting[1 : 1 + formatting[0]])


def _paragraphs(file: WordFile) -> Iterator[tuple[int, int, int]]:
    """The start, end and style of each. Its formatting starts with a size of one byte or two [PapxInFkp]."""
    for start, end, formatting in _formatting(file, _PARAGRAPH_PAGES, 13):
        yield start, end, uint16(formatting, 1 if formatting[0] else 2)


def _properties(data: bytes) -> Properties:
    """From a list of them [Prl]."""
    properties, at = {}, 0
    while at + 2 < len(data):
        code = uint16(data, at)
        size = _OPERAND_SIZES[code >> 13] or 1 + data[at + 2]
        properties[code] = int.from_bytes(data[at + 2 : at + 2 + size], "little")
        at += 2 + size
    return properties


def _named_styles(sheet: bytes) -> dict[int, Properties]:
    """What each style and its bases say of characters, by its number [STSH]."""
    header_size, count, fixed_size = struct.unpack_from("<HHH", sheet)
    own, bases, at = {}, {}, 2 + header_size
    for number in range(count):
        style, at = _sized(sheet, at)
        if style and (kind := uint16(style, 2) & 0xF) in (_OF_PARAGRAPHS, _OF_CHARACTERS):
            properties_at = fixed_size + 2 + 2 * (uint16(style, fixed_size) + 1)  # after its name
            if kind == _OF_PARAGRAPHS:
                _, properties_at = _sized(style, properties_at)
            own[number] = _properties(_sized(style, properties_at)[0]) if style[properties_at:] else {}
            bases[number] = uint16(style, 2) >> 4
    styles = own
    for _ in range(_MOST_BASES):
        styles = {number: _combined([styles.get(bases[number], {}), own[number]]) for number in own}
    return styles


def _sized(data: bytes, at: int) -> tuple[bytes, int]:
    """The bytes that follow their size, and the even place after them."""
    size = uint16(data, at)
    return data[at + 2 : at + 2 + size], at + 2 + size + size % 2


def _symbol_fonts(listing: bytes) -> Iterator[str]:
    """What `symbol_font` says of each font [SttbfFfn]. A font's name comes after 39 bytes about it."""
    at = 4
    while at < len(listing):
        end = at + 1 + listing[at]
        yield symbol_font(text_until_null(listing[at + 40 : end]))
        at = end
