"""Where an .xls file has styled text, and its links. Names in brackets are those of [MS-XLS]."""

import re
import struct
from collections.abc import Iterator

from crawler.content.documents.office_repair.binary_runs import (
    TAG_BY_SCRIPT,
    StyledRun,
    text_until_null,
    uint16,
    uint32,
)
from crawler.content.documents.office_repair.run_styles import PLAIN, RunStyle
from crawler.content.documents.symbol_fonts import symbol_font

STREAM = "Workbook"
_FONT, _STRINGS, _CONTINUE, _END = 0x31, 0xFC, 0x3C, 0x0A
_WIDE, _PHONETIC, _FORMATTED = 1, 4, 8
_URL_MONIKER = re.compile(re.escape(bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")))
"""What comes before the size and the text of a link's address [MS-OSHARED, HyperlinkMoniker]."""
_LONGEST_URL_BYTES = 8192


def links(stream: bytes) -> Iterator[str]:
    for moniker in _URL_MONIKER.finditer(stream):
        size, start = min(uint32(stream, moniker.end()), _LONGEST_URL_BYTES), moniker.end() + 4
        yield text_until_null(stream[start : start + size])


def styled_runs(stream: bytes) -> Iterator[StyledRun]:
    fonts: list[RunStyle] = []
    string_records: list[range] = []
    at = kind = 0
    while kind != _END:
        kind, size = struct.unpack_from("<HH", stream, at)
        record, is_next = range(at + 4, at + 4 + size), bool(string_records) and string_records[-1].stop == at
        if kind == _FONT:
            if len(fonts) == 4:  # no font has this number
                fonts.append(PLAIN)
            fonts.append(_style_of_font(stream[record.start : record.stop]))
        elif kind == _STRINGS or (kind == _CONTINUE and is_next):
            string_records.append(record)
        at = record.stop
    if any(font != PLAIN for font in fonts) and string_records:
        yield from _in_strings(_StringTable(stream, string_records), fonts)


def _style_of_font(font: bytes) -> RunStyle:
    name = font[16:].decode("utf-16le" if font[15] & _WIDE else "latin-1", "replace")
    return RunStyle(TAG_BY_SCRIPT.get(uint16(font, 8), ""), font=symbol_font(name))


class _StringTable:
    """Reads through the records that hold all the cells' strings [SST]. One string may span several."""

    def __init__(self, stream: bytes, records: list[range]) -> None:
        self._stream = stream
        self._records = records[::-1]
        self._at = self._end = 0

    def has_more(self) -> bool:
        return self._at < self._end or bool(self._records)

    def read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if self._at >= self._end:
                record = self._records.pop()
                self._at, self._end = record.start, record.stop
            end = min(self._at + size - len(data), self._end)
            data += self._stream[self._at : end]
            self._at = end
        return bytes(data)

    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def characters(self, count: int, flags: int) -> list[tuple[int, int]]:
        """The offset and width of each of the next characters. Each record says their width anew."""
        places: list[tuple[int, int]] = []
        while len(places) < count:
            if self._at >= self._end:
                flags = self.number(1)
            width = 2 if flags & _WIDE else 1
            end = min(self._at + (count - len(places)) * width, self._end)
            places += ((at, width) for at in range(self._at, end, width))
            self._at = end
        return places


def _in_strings(table: _StringTable, fonts: list[RunStyle]) -> Iterator[StyledRun]:
    """Each string [XLUnicodeRichExtendedString] ends with the characters at which its font changes."""
    table.read(8)
    while table.has_more():
        length, flags = table.number(2), table.number(1)
        change_count = table.number(2) if flags & _FORMATTED else 0
        phonetic_size = table.number(4) if flags & _PHONETIC else 0
        places = table.characters(length, flags)
        changes = [(table.number(2), table.number(2)) for _ in range(change_count)]
        table.read(phonetic_size)
        for (first, font), (last, _) in zip(changes, [*changes[1:], (length, 0)], strict=False):
            if font < len(fonts) and fonts[font] != PLAIN:
                yield from (StyledRun(at, at + width, width, fonts[font]) for at, width in places[first:last])
