"""Putting back the lines of a page that liteparse leaves out of its Markdown.

Near the top or the foot of a page it takes any line with a URL, a copyright sign or a span of years for a
running head, and so too a row of numbers. Anywhere, it takes a line that starts with slanted letters for a
watermark, and programs slant a font that has no italics.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from liteparse.types import ParsedPage, TextItem

from crawler.content.documents.pdf_repair.markdown import escaped, is_in_code_block

_MARGIN = 0.15
"""The share of a page's height, at its top and its foot, in which running heads stand."""
_SAME_LINE = 3
"""In points."""
_MOST_SLANT = 20
"""In degrees. Text that is turned further stays out."""
_LEAST_CHARACTERS, _LEAST_SHARE_MISSING = 6, 0.8
_MOST_LINES, _MOST_NUMBERS = 200, 8
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d{1,5}")
_MARKUP = re.compile(r"\]\([^)]*\)|</?(?:su[pb]|u)>")
_FORMULA = re.compile(r"\$[^$\n]*[\\^_][^$\n]*\$")


class LostLines:
    def __init__(self, pages: Sequence[ParsedPage]) -> None:
        self._pages_by_head: dict[str, set[int]] = defaultdict(set)
        for page in pages:
            for item in page.text_items:
                if _is_in_margin(item, page):
                    for head in (item.text, *_as_page_counters(item.text, page.page_num)):
                        self._pages_by_head[head].add(page.page_num)

    def restored(self, markdown: str, page: ParsedPage) -> str:
        """A page's Markdown, with each line that it lacks after the line above."""
        absent = [item for item in page.text_items if item.text not in markdown and self._is_text(item, page)]
        for line in _lost_lines(absent, markdown, page):
            markdown = _with_line(markdown, [item for item in line if self._is_text(item, page)], page)
        return markdown

    def _is_text(self, item: TextItem, page: ParsedPage) -> bool:
        """A running head that never changes counts the first time. It may be a title or a table's head."""
        if _MOST_SLANT < item.rotation % 360 < 360 - _MOST_SLANT:
            return False
        if not _is_in_margin(item, page):
            return True
        counters = _as_page_counters(item.text, page.page_num)
        if any(len(self._pages_by_head[counter]) > 1 for counter in counters):
            return False
        return page.page_num == min(self._pages_by_head[item.text])


def _is_in_margin(item: TextItem, page: ParsedPage) -> bool:
    return not _MARGIN * page.height < item.y < (1 - _MARGIN) * page.height - item.height


def _as_page_counters(text: str, page_number: int) -> Iterator[str]:
    """For each number in a text, a form that is the same on all pages if that number counts them."""
    for number in list(_NUMBER.finditer(text))[-_MOST_NUMBERS:]:
        yield f"{text[: number.start()]}\0{int(number[0]) - page_number}\0{text[number.end() :]}"


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def _lost_lines(absent: list[TextItem], markdown: str, page: ParsedPage) -> list[list[TextItem]]:
    """An item may be absent only in that form: escaped, hyphenated, split among cells or written as TeX."""
    if not absent:
        return []
    written = _words(_MARKUP.sub("", markdown))
    letters = "".join(written)
    absent = [item for item in absent if "".join(_words(item.text)) not in letters]
    if not absent:
        return []
    missing = Counter(_words(" ".join(item.text for item in page.text_items))) - Counter(written)
    has_formulas = _FORMULA.search(markdown) is not None
    lines: list[list[TextItem]] = []
    for item in sorted(absent, key=lambda item: item.y)[:_MOST_LINES]:
        is_long = len("".join(_words(item.text))) >= _LEAST_CHARACTERS
        may_be_formula = has_formulas and not _is_in_margin(item, page)
        if is_long and not may_be_formula and _is_among(item, missing):
            beside = [other for other in page.text_items if abs(other.y - item.y) < _SAME_LINE]
            line = [other for other in beside if _is_among(other, missing)]
            missing -= Counter(_words(" ".join(other.text for other in line)))
            lines.append(sorted(line, key=lambda item: item.x))
    return lines


def _is_among(item: TextItem, missing: Counter[str]) -> bool:
    words = _words(item.text)
    found = sum(len(word) for word in words if missing[word])
    return found >= _LEAST_SHARE_MISSING * len("".join(words)) > 0


def _with_line(markdown: str, line: list[TextItem], page: ParsedPage) -> str:
    text = " ".join(item.text.strip() for item in line)
    at = _end_of_line_above(line[0], markdown, page)
    start, end = markdown.rfind("\n", 0, at) + 1, (markdown + "\n").index("\n", at)
    if is_in_code_block(markdown, at):
        return f"{markdown[:end]}\n{text}{markdown[end:]}"
    if at and markdown.startswith(" ", at) and not markdown.startswith("|", start):  # the paragraph goes on
        return f"{markdown[:at]} {escaped(text)}{markdown[at:]}"
    end_of_block = (markdown + "\n\n").index("\n\n", at) if at else 0
    return f"{markdown[:end_of_block]}\n\n{escaped(text)}\n\n{markdown[end_of_block:]}".strip("\n")


def _end_of_line_above(item: TextItem, markdown: str, page: ParsedPage) -> int:
    """Where the Markdown has the end of the nearest line above that can be found in it."""
    if item.y > (1 - _MARGIN) * page.height:
        return len(markdown)
    above = [other for other in page.text_items if other.y < item.y - _SAME_LINE]
    for other in sorted(above, key=lambda other: (-round(other.y), -other.x)):
        is_in_column = other.x < item.x + item.width and item.x < other.x + other.width
        for text in (other.text, escaped(other.text)):
            if is_in_column and markdown.count(text) == 1:
                return markdown.index(text) + len(text)
    return 0 if item.y < page.height / 2 else len(markdown)
