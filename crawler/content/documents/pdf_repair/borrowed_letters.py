"""Putting back in their words the letters that are drawn in another font, after the rest of their line.

A program borrows the letters that a font lacks. liteparse then gives `v n đ ấ ề` for `vấn đề`.
"""

from collections.abc import Iterator
from itertools import pairwise

from liteparse.types import ParsedPage, TextItem

from crawler.content.documents.pdf_repair.brackets import RIGHT_TO_LEFT
from crawler.content.documents.pdf_repair.markdown import escaped

_TOUCHING = 0.5
"""In points. Letters that overlap by more are drawn on each other, as an accent is."""
_MOST_LINES = 200


def with_borrowed_letters(markdown: str, page: ParsedPage) -> str:
    for line in list(filter(_is_interleaved, _lines(page)))[:_MOST_LINES]:
        words = sorted((word for item in line for word in item.words), key=lambda word: word.x)
        gaps = [other.x - one.x - one.width for one, other in pairwise(words)]
        given = " ".join(item.text for item in line)
        is_whole = len("".join(given.split())) == sum(len(word.text) for word in words)
        if is_whole and gaps and min(gaps) > -_TOUCHING and not RIGHT_TO_LEFT.search(given):
            spaces = ["", *("" if gap < _TOUCHING else " " for gap in gaps)]
            shown = "".join(space + word.text for space, word in zip(spaces, words, strict=True))
            markdown = markdown.replace(escaped(given), escaped(shown), 1)
    return markdown


def _lines(page: ParsedPage) -> Iterator[list[TextItem]]:
    """Each line's items, from left to right."""
    line: list[TextItem] = []
    for item in sorted(page.text_items, key=_middle):
        if line and _middle(item) - _middle(line[0]) > line[0].height / 3:
            yield sorted(line, key=lambda item: item.x)
            line = []
        line.append(item)
    yield sorted(line, key=lambda item: item.x)


def _middle(item: TextItem) -> float:
    return item.y + item.height / 2


def _is_interleaved(line: list[TextItem]) -> bool:
    return any(other.x < one.x + one.width - _TOUCHING for one, other in pairwise(line))
