"""Putting back the dashes that liteparse takes for hyphens. At the end of a line it joins the two words."""

import re

from liteparse.types import ParsedPage

from crawler.content.documents.pdf_repair.characters import PdfCharacters

_HYPHENATED = re.compile(r"-(?<=\w-)(?:\w|$)", re.MULTILINE)
_DASHED = re.compile(r"(?<!\w)(\w{1,40})([–—])(\s*)(?=(\w{1,40}))")
_MOST_DASHES = 200
_MOST_MISSES = 30
"""Asking PDFium costs a third as much again, so it ends after this many pages in a row without a dash."""


class PdfDashes:
    def __init__(self, characters: PdfCharacters) -> None:
        self._characters = characters
        self._misses = 0

    def restored(self, markdown: str, page: ParsedPage) -> str:
        """A page's Markdown, with each dash that the page has between two words."""
        if self._misses >= _MOST_MISSES or not _HYPHENATED.search(page.text):
            return markdown
        text = self._characters.text_of_page(page.page_num)
        dashed = _DASHED.findall(text)[:_MOST_DASHES] if "—" in text or "–" in text else []
        self._misses = 0 if dashed else self._misses + 1
        for before, dash, line_break, after in dashed:
            if f"{before}-{after}" not in text:
                markdown = markdown.replace(f"{before}-{after}", f"{before}{dash}{after}")
            if line_break and before + after not in text:
                markdown = re.sub(rf"\b{before}{after}\b", f"{before}{dash}{after}", markdown)
        return markdown
