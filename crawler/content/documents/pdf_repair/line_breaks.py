"""Removing the space that liteparse puts between two lines of Chinese or Japanese, which may split a word."""

import re
from itertools import pairwise

from liteparse.types import ParsedPage, TextItem

_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f]"
"""The characters of writing that has no spaces. Korean has them."""
_SPACE_BETWEEN = re.compile(f"(?<=({_UNSPACED})) (?=({_UNSPACED}))")
_SHORTEST_FULL_LINE = 10
"""In widths of a character. A shorter line was ended on purpose, as in a form."""


def without_spaces_at_breaks(markdown: str, page: ParsedPage) -> str:
    if markdown.isascii() or not _SPACE_BETWEEN.search(markdown):
        return markdown
    breaks = {
        one.text[-1:] + " " + other.text[:1] for one, other in pairwise(page.text_items) if _wraps(one, other)
    }
    spaced = {space.groups() for item in page.text_items for space in _SPACE_BETWEEN.finditer(item.text)}

    def joined(space: re.Match[str]) -> str:
        return "" if f"{space[1]} {space[2]}" in breaks and space.groups() not in spaced else " "

    return _SPACE_BETWEEN.sub(joined, markdown)


def _wraps(end: TextItem, start: TextItem) -> bool:
    """Whether a line is full, and goes on in the line below it."""
    right = end.x + end.width
    is_below = 0.5 * end.height < start.y - end.y < 3 * end.height
    is_long = right - start.x >= _SHORTEST_FULL_LINE * end.height
    return is_below and is_long and start.x + start.width < right + 3 * end.height
