"""Removing the spaces that liteparse puts inside words in some fonts, as in `T ypesetting`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from liteparse.types import ParsedPage

from crawler.content.documents.pdf_repair.characters import PdfCharacters

_END, _START = re.compile(r"(?<![^\W_])[^\W_]+$"), re.compile(r"[^\W_]+")
_LARGEST_GAP = 0.02
"""In points."""
_MOST_SPLITS = 200


def without_false_spaces(markdown: str, page: ParsedPage, file: PdfCharacters) -> str:
    """The page's Markdown, in which two halves that touch are one word, if PDFium reads them so too."""
    splits = Counter(_touching_halves(page))
    text = file.text_of_page(page.page_num) if splits else ""
    for (first, second), count in splits.most_common(_MOST_SPLITS):
        if first + second in text:
            split = rf"{first}(?<![^\W_]{first}) (`?)(?={second})"  # code may start at the false space
            joined, uses = re.subn(split, rf"\g<1>{first}", markdown)
            if uses <= count:  # with more, the page has them as two words as well
                markdown = joined
    return markdown


def _touching_halves(page: ParsedPage) -> Iterator[tuple[str, str]]:
    """The letters on each side of a space that takes no room."""
    for item in page.text_items:
        for one, other in pairwise(item.words):
            if abs(one.x + one.width - other.x) < _LARGEST_GAP and f"{one.text} {other.text}" in item.text:
                first, second = _END.search(one.text), _START.match(other.text)
                if first and second:
                    yield first[0], second[0]
