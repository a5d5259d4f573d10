"""The blocks of Markdown as this crawler writes it, and how one that is too large is split."""

import re
from collections.abc import Iterator

from crawler.content.packing import Piece, pack

FENCED = r"(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*(?:\n(?!(?P=fence)[`~]* *$).*)*+(?P<closer>\n.*)?"
HEADING = r"(?P<level>\#{1,6})(?:\ (?P<title>.*))?$"
_MARKER = r"(?:[-*+]|\d{1,9}[.)])\ "
_TABLE_HEAD = r"\|.*\n\|[ :|-]+$"
_BLOCK = re.compile(
    rf"^(?:{FENCED}|{HEADING}"
    rf"|(?P<head>{_TABLE_HEAD})(?:\n\|.*)*+"
    rf"|(?P<marker>{_MARKER}).*(?:\n++ .*)*+"
    r"|(?P<quote>>.*(?:\n>.*)*+)"
    rf"|.*\S.*(?:\n(?!```|~~~|>|{_MARKER}|{_TABLE_HEAD}).+)*+)",
    re.MULTILINE,
)
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_CELL_WALL = re.compile(r"(?<!\\)\|")
_UNBROKEN = r"\\.|!?\[[^\[\]\n]{0,300}+\]\([^)\s]{0,1000}+\)|`[^`\n]{1,200}+`"
_SENTENCE = re.compile(rf"(?>{_UNBROKEN}|.)+?(?:(?<=[.!?]) +|(?<=[。！？])|\n|\Z)", re.DOTALL)
_WORD = re.compile(rf"(?>{_UNBROKEN}|\S)++\s*|\s+")
_DEEPEST_NESTING = 12
_LEAST_ROOM = 20
"""A table's header or a code block's fences are repeated only if they leave room for this much."""

# The preference for a cut before a block.
_AFTER_HEADING, _AFTER_LEAD_IN, _USUAL = -2, -1, 0


def blocks(markdown: str, size: int, depth: int = 0) -> Iterator[Piece]:
    """Each block, or the parts of one that is longer than `size`. An item of a list counts as a block."""
    end, preference = 0, _USUAL
    for block in _BLOCK.finditer(markdown):
        gap, end = markdown[end : block.start()], block.end()
        if block["head"]:
            gap = "\n\n"  # straight after a list's item, a table would be more of its text
        for text in [block[0]] if len(block[0]) <= size else _split(block, size, depth):
            yield Piece(text, gap, preference, block.start())
            gap, preference = "\n\n", _USUAL
        if block["level"]:
            preference = _AFTER_HEADING
        elif block[0].endswith(":"):
            preference = _AFTER_LEAD_IN


def _split(block: re.Match[str], size: int, depth: int) -> list[str]:
    if block["fence"]:
        return _split_code(block, size)
    if block["head"]:
        return _split_table(block["head"], block[0], size)
    if block["quote"] and depth < _DEEPEST_NESTING:
        parts = _split_nested(_QUOTE_MARK.sub("", block[0]), size, depth)
        return [_quoted_if_it_fits(part, size) for part in parts]
    if block["marker"] and "\n" in block[0] and depth < _DEEPEST_NESTING:
        return _split_nested(_unindented(block["marker"], block[0]), size, depth)
    return _split_prose(block[0], size)


def _split_nested(markdown: str, size: int, depth: int) -> list[str]:
    return [run.text for run in pack(list(blocks(markdown, size, depth + 1)), size)]


def _quoted_if_it_fits(text: str, size: int) -> str:
    quoted = "> " + text.replace("\n", "\n> ")
    return quoted if len(quoted) <= size else text


def _unindented(marker: str, item: str) -> str:
    """A list's item, with the blocks inside it brought out to the margin."""
    inside = item.removeprefix(marker).replace("\n" + " " * len(marker), "\n")
    if inside.startswith(("```", "~~~", "|", ">")):
        return f"{marker}\n\n{inside}"
    return marker + inside


def _split_code(block: re.Match[str], size: int) -> list[str]:
    opener, *lines = block[0].removesuffix(block["closer"] or "").split("\n")
    room = size - len(opener) - len(block["fence"]) - 2
    if room < _LEAST_ROOM:
        return _slices(block[0], size)
    pieces = []
    for previous, line in zip(["", *lines], lines, strict=False):
        preference = sum([not previous.strip(), not line[:1].isspace()]) if line else -1
        pieces += [Piece(part, "\n", preference) for part in _slices(line, room)]
    return [f"{opener}\n{run.text}\n{block['fence']}" for run in pack(pieces, room)]


def _split_table(head: str, table: str, size: int) -> list[str]:
    room = size - len(head) - 1
    rows = table[len(head) + 1 :].split("\n")
    if room < _LEAST_ROOM + head.count("|"):
        return _split_prose(table, size)
    pieces = [Piece(part, "\n") for row in rows for part in _split_row(row, room)]
    return [f"{head}\n{run.text}" for run in pack(pieces, room)]


def _split_row(row: str, size: int) -> list[str]:
    """A row that is too long becomes several, in which each text keeps its column."""
    if len(row) <= size:
        return [row]
    cells = [cell.strip() for cell in _CELL_WALL.split(row)[1:-1]]
    room = size - len(cells) - 3
    if room < _LEAST_ROOM or not cells:
        return _split_prose(row, size)
    return [
        f"{'|' * (column + 1)} {part} {'|' * (len(cells) - column)}"
        for column, cell in enumerate(cells)
        for part in _split_prose(cell, room)
    ]


def _split_prose(text: str, size: int) -> list[str]:
    """Between sentences where that is enough, and else between words. Links and inline code stay whole."""
    pieces = []
    for sentence in _SENTENCE.findall(text):
        parts = [sentence]
        if len(sentence) > size:
            parts = [part for word in _WORD.findall(sentence) for part in _slices(word, size)]
        pieces += [Piece(parts[0], preference=1), *map(Piece, parts[1:])]
    return [run.text.strip() for run in pack(pieces, size) if not run.text.isspace()]


def _slices(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]
