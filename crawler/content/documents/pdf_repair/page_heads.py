"""Dropping the running heads and feet that liteparse keeps: those whose words change through the file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from liteparse.types import ParsedPage, TextItem

_LEAST_PAGES = 3
_SAME_LINE, _LEAST_GAP = 3, 25
"""In points. A page's number stands well apart from the words of its head, as that of "Step 3" does not."""


class _Edge(NamedTuple):
    """The first or last line of a page, which has a number at one end."""

    page_number: int
    words: list[str]
    place: tuple[bool, int, int]
    """Whether it is at the top, how high it stands, and how far its number is from the page's."""


class PageHeads:
    """The lines that stand at one height on several pages, and count those pages."""

    def __init__(self, pages: Sequence[ParsedPage]) -> None:
        edges = [edge for page in pages for is_top in (True, False) if (edge := _edge(page, is_top=is_top))]
        uses = Counter(edge.place for edge in edges)
        self._words = {
            (edge.page_number, edge.place[0]): edge.words
            for edge in edges
            if uses[edge.place] >= _LEAST_PAGES
        }

    def without(self, markdown: str, page_number: int) -> str:
        """A page's Markdown without its head and foot. A head may have been joined to the first paragraph."""
        if words := self._words.get((page_number, True)):
            markdown = re.sub(rf"\A(?:{_whole_line(words)}|{re.escape(' '.join(words))} )", "", markdown)
        if words := self._words.get((page_number, False)):
            above, _, last = markdown.rstrip().rpartition("\n")
            if re.fullmatch(_whole_line(words), last):
                return above
        return markdown


def _whole_line(words: list[str]) -> str:
    """A pattern for a line of these words, which may be a heading or have emphasis."""
    return r"[#* ]*" + r"[* ]+".join(map(re.escape, words)) + r"\**(?:\n|\Z)"


def _edge(page: ParsedPage, *, is_top: bool) -> _Edge | None:
    if not page.text_items:
        return None
    heights = [item.y for item in page.text_items]
    height = min(heights) if is_top else max(heights)
    line = [item for item in page.text_items if abs(item.y - height) < _SAME_LINE]
    line.sort(key=lambda item: item.x)
    number = _number_at_an_end(line)
    if number is None:
        return None
    words = " ".join(item.text for item in line).split()
    return _Edge(page.page_num, words, (is_top, round(height / _SAME_LINE), page.page_num - number))


def _number_at_an_end(line: list[TextItem]) -> int | None:
    """The number that stands apart at either end of a line of two or three parts."""
    if len(line) not in (2, 3):
        return None
    for number, left, right in ((line[-1], *line[-2:]), (line[0], *line[:2])):
        if re.fullmatch(r"[0-9]{1,5}", number.text.strip()) and right.x - left.x - left.width > _LEAST_GAP:
            return int(number.text)
    return None
