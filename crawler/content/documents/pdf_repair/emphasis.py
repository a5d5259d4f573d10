"""Ending emphasis where its font ends.

liteparse gives a whole line the font of its first word. After a lead such as **Note:** the rest of the line
is bold too, and may be taken for a heading.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from liteparse.types import ParsedPage, TextItem

from crawler.content.documents.pdf_repair.characters import PdfCharacters
from crawler.content.documents.pdf_repair.markdown import escaped, is_in_code_block, open_marks

_LEAST_WORDS, _MOST_LINES = 7, 100
_AS_LITEPARSE_WRITES = str.maketrans("‘’“”–—−\xa0\xad\ufffe", "''\"\"--- --")
_HEADING_MARK = re.compile(r"#+ ")
_EMPHATIC_FONT = re.compile(r"bold|ital|obli|black|heavy|demi", re.IGNORECASE)


class PdfEmphasis:
    def __init__(self, pages: Sequence[ParsedPage], file: PdfCharacters) -> None:
        self._file = file
        lengths: Counter[tuple[str | None, float | None]] = Counter()
        for page in pages:
            for item in page.text_items:
                lengths[item.font_name, item.font_size] += len(item.text)
        self._body_font, self._body_size = max(lengths, key=lengths.__getitem__, default=(None, None))

    def mended(self, markdown: str, page: ParsedPage) -> str:
        items = [
            item for item in filter(self._may_end_plain, page.text_items) if escaped(item.text) in markdown
        ]
        for item, plain_end in self._plain_ends(items[:_MOST_LINES], page):
            markdown = _with_plain_end(markdown, escaped(item.text), escaped(plain_end))
        return markdown

    def _plain_ends(self, items: list[TextItem], page: ParsedPage) -> Iterator[tuple[TextItem, str]]:
        """Those of the lines that end in the font of the body, each with that end."""
        text = self._file.text_of_page(page.page_num).translate(_AS_LITEPARSE_WRITES) if items else ""
        for item in items:
            at = text.find(item.text)
            if at < 0:
                continue
            plain_end = ""
            for space in reversed(list(re.finditer(" (?! )", item.text))):
                if self._file.font_at(page.page_num, at + space.end()) != self._body_font:
                    break
                plain_end = item.text[space.end() :]
            if plain_end:
                yield item, plain_end

    def _may_end_plain(self, item: TextItem) -> bool:
        if item.font_name == self._body_font or item.font_size != self._body_size:
            return False
        return len(item.text.split()) >= _LEAST_WORDS and bool(_EMPHATIC_FONT.search(item.font_name or ""))


def _with_plain_end(markdown: str, line: str, plain_end: str) -> str:
    at = markdown.find(line)
    if at < 0 or is_in_code_block(markdown, at):
        return markdown
    start, end = markdown.rfind("\n", 0, at) + 1, at + len(line)
    before, lead, after = markdown[start:at], line.removesuffix(plain_end).rstrip(), markdown[end:]
    if _HEADING_MARK.fullmatch(before):
        rest_of_heading, newline, below = after.partition("\n")
        before, after = "**", f"{rest_of_heading}**{newline}{below}"
    marks = open_marks(before)
    if not marks or "`" in marks:
        return markdown
    if after.startswith(marks):
        after = re.sub(r"^\n\n(?=[a-z])", " ", after.removeprefix(marks))  # the sentence goes on
    elif after.startswith(" "):
        after = f" {marks}{after[1:]}"
    else:
        return markdown
    return f"{markdown[:start]}{before}{lead}{marks} {plain_end}{after}"
