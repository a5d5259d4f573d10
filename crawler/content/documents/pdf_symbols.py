"""Giving a PDF's private characters and soft hyphens as the characters that they show."""

import re
from collections.abc import Sequence

from liteparse.types import ParsedPage

from crawler.content.documents.pdf_characters import PdfCharacters
from crawler.content.documents.symbol_fonts import PRIVATE, in_unicode, symbol_font

_SOFT_HYPHEN = "\xad"
_DRAWN_SOFT_HYPHEN = re.compile(r"(?<![^\W\d_])\xad|\xad[\d>]")
"""One that cannot be a place to break a word."""


def mend(pages: Sequence[ParsedPage], file: PdfCharacters) -> None:
    """Change the pages in place. Some fonts call every hyphen a soft one, and `make -f` would be `make f`."""
    texts = [page.text for page in pages if _SOFT_HYPHEN in page.text]
    hyphens = {ord(_SOFT_HYPHEN): "-"} if any(map(_DRAWN_SOFT_HYPHEN.search, texts)) else {}
    for page in pages:
        if table := hyphens | _symbols_of(page, file):
            page.text, page.markdown = page.text.translate(table), page.markdown.translate(table)
            for item in page.text_items:
                item.text = item.text.translate(table)


def _symbols_of(page: ParsedPage, file: PdfCharacters) -> dict[int, str]:
    """What each private character shows in the font of its first use on the page."""
    private = set(PRIVATE.findall(page.text))
    text = file.text_of_page(page.page_num) if private else ""
    return {
        ord(character): in_unicode(character, symbol_font(file.font_at(page.page_num, text.index(character))))
        for character in private
        if character in text
    }
