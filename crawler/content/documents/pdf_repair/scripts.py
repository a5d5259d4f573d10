"""Marking the superscripts and subscripts that liteparse leaves on the line.

It misses all those in headings and tables, and subscripts that are only a little lowered. The boxes of its
words show which words may have any, and only for these is PDFium asked where each character stands.
"""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise

import pypdfium2
from liteparse.types import ParsedPage, TextItem, WordBox

from crawler.content.documents.pdf_repair.characters import PdfCharacters
from crawler.content.documents.pdf_repair.markdown import is_in_code_block

_BETWEEN_CHARACTERS = r"(?:</?su[pb]>|\r\n)*"
"""What liteparse and PDFium put where text leaves the line."""
_WORD = re.compile(r"[^\W_]+(?:[-+−][^\W_]+)*")
_DIGIT_IN_WORD = re.compile(r"\w\d")
_LONGEST_WORD, _MOST_WORDS = 40, 500
# As shares of the size of the text on the line:
_LARGEST_SCRIPT, _LEAST_OFFSET = 0.85, 0.04


def marked_markdown(markdown: str, page: ParsedPage, file: PdfCharacters) -> str:
    """The page's Markdown, with <sup> and <sub> added outside its code."""
    words = [word for word in dict.fromkeys(_uneven_words(page)) if word in markdown][:_MOST_WORDS]
    characters = file.of_page(page.page_num) if words else None
    if characters is None:
        return markdown
    text = file.text_of_page(page.page_num)
    for word in words:
        pattern = re.compile(rf"(?<![^\W_]){_BETWEEN_CHARACTERS.join(map(re.escape, word))}(?![^\W_])")
        forms = [_marked(characters, match) for match in pattern.finditer(text)]
        markdown = _replace(markdown, list(pattern.finditer(markdown)), forms, word)
    return markdown


def _uneven_words(page: ParsedPage) -> Iterator[str]:
    """The words of which a part may be raised or lowered."""
    with_digits = [item for item in page.text_items if _DIGIT_IN_WORD.search(item.text)]
    fonts = {item.font_name for item in with_digits}
    in_those_fonts = [item for item in page.text_items if item.font_name in fonts]
    lines = Counter(_line_of(item, word) for item in in_those_fonts for word in item.words)
    for item in page.text_items:
        if len(item.words) > item.text.count(" ") + 1:
            yield from (run for run in _touching(item.words) if _is_short(run))
    hangs_below = cache(lambda line: _hangs_below(line, lines))
    for item in with_digits:
        for word in item.words:
            if _DIGIT_IN_WORD.search(word.text) and hangs_below(_line_of(item, word)):
                yield from filter(_is_short, _WORD.findall(word.text))


def _is_short(word: str) -> bool:
    return 1 < len(word) <= _LONGEST_WORD


def _touching(words: list[WordBox]) -> Iterator[str]:
    """The words that reach across two boxes, of which one is much the smaller."""
    for one, other in pairwise(words):
        small, large = sorted((one.height, other.height))
        if small < large * _LARGEST_SCRIPT and other.x - (one.x + one.width) < large * 0.2:
            for word in _WORD.finditer(one.text + other.text):
                if word.start() < len(one.text) < word.end():
                    yield word[0]


def _line_of(item: TextItem, word: WordBox) -> tuple[str | None, int]:
    """A word's font, and the foot of its box in tenths of a point. The words of a line share both."""
    return item.font_name, round(10 * (word.y + word.height))


def _hangs_below(line: tuple[str | None, int], lines: Counter[tuple[str | None, int]]) -> bool:
    font, foot = line
    return max(lines.get((font, foot - tenths), 0) for tenths in range(2, 25)) >= lines[line]


def _marked(characters: pypdfium2.PdfTextPage, word: re.Match[str]) -> str:
    """A word of the page's text, with tags around the characters that are smaller and off the line."""
    indexes = [index for index in range(*word.span()) if not word.string[index].isspace()]
    places = {index: _place(characters, index) for index in indexes}
    line_size, line = max(places.values(), key=lambda place: place[0])

    def tag_of(index: int) -> str | None:
        size, baseline = places[index]
        if size >= line_size * _LARGEST_SCRIPT or abs(baseline - line) < line_size * _LEAST_OFFSET:
            return None
        return "sup" if baseline > line else "sub"

    pieces = []
    for tag, run in groupby(indexes, tag_of):
        text = "".join(word.string[index] for index in run)
        pieces.append(f"<{tag}>{text}</{tag}>" if tag else text)
    return "".join(pieces)


def _place(characters: pypdfium2.PdfTextPage, index: int) -> tuple[float, float]:
    """A character's size, and the height of its baseline on the page. Turned text has no size."""
    pdfium = pypdfium2.raw
    index = pdfium.FPDFText_GetCharIndexFromTextIndex(characters, index)
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetCharOrigin(characters, index, x, y)
    pdfium.FPDFText_GetMatrix(characters, index, matrix)
    return pdfium.FPDFText_GetFontSize(characters, index) * max(matrix.d, 0), y.value


def _replace(markdown: str, matches: list[re.Match[str]], forms: list[str], word: str) -> str:
    """Give each use of a word its form, unless it is in doubt which of several is whose."""
    if len(set(forms)) == 1 and len(matches) < len(forms):  # a running header has been left out
        forms = forms[: len(matches)]
    if len(matches) != len(forms):
        return markdown
    for match, form in reversed(list(zip(matches, forms, strict=True))):
        if form != word and match[0] == word and not _is_literal(markdown, match.start()):
            markdown = markdown[: match.start()] + form + markdown[match.end() :]
    return markdown


def _is_literal(markdown: str, at: int) -> bool:
    """Whether a place is in code or in a link's address, where a tag would be shown."""
    line = markdown[markdown.rfind("\n", 0, at) + 1 : at]
    is_code = is_in_code_block(markdown, at) or line.count("`") % 2 == 1
    return is_code or line.rfind("](") > line.rfind(")")
