"""Giving a PDF's private characters, ligatures and soft hyphens as the characters that they show."""

import re
from collections.abc import Sequence

from liteparse.types import ParsedPage

from crawler.content.documents.pdf_repair.characters import PdfCharacters
from crawler.content.documents.symbol_fonts import PRIVATE, in_unicode, symbol_font

_SOFT_HYPHEN = "\xad"
_DRAWN_SOFT_HYPHEN = re.compile(r"(?<![^\W\d_])\xad|\xad[\d>]")
"""One that cannot be a place to break a word."""
_LIGATURES = {"Ɵ": "ti", "Ʃ": "tt", "Ō": "ft", "ƞ": "tf", "ƫ": "tti"}
"""What the ligatures of Calibri come out as, when a file gives their numbers in the font for characters."""
_LIGATURE = re.compile(r"[ƟƩŌƞƫ](?<=[a-z].)(?=[a-z])")


def mend(pages: Sequence[ParsedPage], file: PdfCharacters) -> None:
    """Change the pages in place. Some fonts call every hyphen a soft one, and `make -f` would be `make f`."""
    text = "".join(page.text for page in pages)
    in_file = {ord(ligature): _LIGATURES[ligature] for ligature in _LIGATURE.findall(text)}
    if _SOFT_HYPHEN in text and _DRAWN_SOFT_HYPHEN.search(text):
        in_file[ord(_SOFT_HYPHEN)] = "-"
    for page in pages:
        if table := in_file | _symbols_of(page, file):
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
