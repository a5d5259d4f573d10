"""The numbered lines and rows of a text file, in flat memory, where one bad row costs only itself."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

Line = tuple[int, str]

NO_DELIMITER = "\x1e"
_STEP = 64 * 1024
_LONGEST_LINE = 128_000  # under the csv module's limit for a field
_LINES_IN_A_ROW = 200
_COMMENT = re.compile(r'[\s"\ufeff]*#(?!N/A|[A-Z/0]+[!?])')  # but not a spreadsheet's #N/A or #REF!
_TRAILING_COMMENT = re.compile(r"\s#(?:\s|$)|\s\s#")


def _all_lines(start: bytes, file: BinaryIO) -> Iterator[str]:
    encoding = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    rest = ""
    for chunk in chain([start], iter(partial(file.read, _STEP), b"")):
        *whole, rest = (rest + decoder.decode(chunk)).split("\n")
        yield from whole
        rest = rest[:_LONGEST_LINE]
    yield from (rest + decoder.decode(b"", final=True)).split("\n")


def lines(start: bytes, file: BinaryIO) -> Iterator[Line]:
    """The lines that are not blank. `start` is what was already read from the file."""
    for number, line in enumerate(_all_lines(start, file), 1):
        if line.strip():
            yield number, line[:_LONGEST_LINE]


def _quoted_row(line: str, ahead: deque[Line], source: Iterator[Line], delimiter: str) -> list[str]:
    """The row that starts with `line`. It takes lines from `ahead` only if they close its quotes."""

    def following() -> Iterator[str]:
        yield line
        for index in range(_LINES_IN_A_ROW):
            if index == len(ahead):
                ahead.extend(islice(source, 1))
            if index == len(ahead) or delimiter == NO_DELIMITER:
                return
            yield "\n" + ahead[index][1]

    reader = csv.reader(following(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return [cell.strip().strip('"') for cell in line.split(delimiter)]
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells


def rows(source: Iterator[Line], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and cells. Comments are left out."""
    ahead: deque[Line] = deque()
    while item := (ahead.popleft() if ahead else next(source, None)):
        number, line = item
        if "#" in line:
            if _COMMENT.match(line):
                continue
            if delimiter == NO_DELIMITER:
                line = _TRAILING_COMMENT.split(line, maxsplit=1)[0]
        yield number, _quoted_row(line, ahead, source, delimiter) if '"' in line else line.split(delimiter)


def column(source: Iterator[Line], delimiter: str, index: int) -> Iterator[Line]:
    """One cell of each row that is not wholly empty."""
    for number, cells in rows(source, delimiter):
        cell = cells[index].strip() if index < len(cells) else ""
        if cell or "".join(cells).strip():
            yield number, cell
