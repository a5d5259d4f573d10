"""Undoing the bold that liteparse finds in some regular fonts, such as that of many papers set with LaTeX."""

import re
from collections import Counter
from collections.abc import Sequence

from liteparse.types import ParsedPage, TextItem

_BOLD = re.compile(r"\*\*.+?\*\*")
_BOLD_TAG = re.compile(r"</?strong>")
_HEADING = re.compile(r"^#{2,6} (.+)", re.MULTILINE)
_LEAST_TEXT = 1000


class FalseBold:
    """If most of a file's text is bold, then bold marks nothing in it, and makes no line a heading."""

    def __init__(self, pages: Sequence[ParsedPage]) -> None:
        markdown = "\n".join(page.markdown or "" for page in pages)
        bold = sum(map(len, _BOLD.findall(markdown)))
        self._is_found = len(markdown) >= _LEAST_TEXT and bold * 2 > len(markdown)
        self._fonts: Counter[tuple[str | None, int]] = Counter()
        for page in pages if self._is_found else ():
            for item in page.text_items:
                self._fonts[_font_of(item)] += len(item.text)

    def without_headings(self, markdown: str, page: ParsedPage) -> str:
        """The page's Markdown, in which a line that is mostly in the body's font is no heading."""
        if not self._fonts:
            return markdown
        [(body_font, _)] = self._fonts.most_common(1)
        body = [item.text.strip() for item in page.text_items if _font_of(item) == body_font]

        def unmarked_if_body(heading: re.Match[str]) -> str:
            is_body = any(len(text) * 2 > len(heading[1]) and text in heading[1] for text in body)
            return heading[1] if is_body else heading[0]

        return _HEADING.sub(unmarked_if_body, markdown)

    def without_tags(self, html: str) -> str:
        return _BOLD_TAG.sub("", html) if self._is_found else html


def _font_of(item: TextItem) -> tuple[str | None, int]:
    return item.font_name, round(item.font_size or 0)
