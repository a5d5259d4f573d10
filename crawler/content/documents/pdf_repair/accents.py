"""Putting accents on their letters. TeX draws many as characters of their own, which gives `M¨obius`.

Such an accent comes just before its letter, or at the end of the run of text that has the letter. Only its
place on the page tells it from the same character used as an apostrophe, a tilde or a backtick.
"""

import re
import unicodedata
from collections import defaultdict
from itertools import islice

import pypdfium2
from liteparse.types import ParsedPage

from crawler.content.documents.pdf_repair.characters import PdfCharacters

_MARKS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
"""Each accent that stands alone, and the one that combines with a letter."""
_ACCENT = re.compile(f"[{''.join(_MARKS)}]")
_SIGN = re.compile(rf"{_ACCENT.pattern.replace('`', '')}|`(?<=[a-z]`)[aeıou]|`a ")
"""Backticks are common in code, so one counts only where it looks like an accent."""
_DOTTED = {"ı": "i", "ȷ": "j"}
_MOST_ACCENTS, _LONGEST_RUN, _LONGEST_WORD = 500, 120, 40
_WIDEST_GAP = 0.12
"""Between the letters of a word, as a share of their height."""


def with_accents(markdown: str, page: ParsedPage, file: PdfCharacters) -> str:
    """The page's Markdown, in which a letter and the accent that is drawn on it are one character."""
    characters = file.of_page(page.page_num) if _SIGN.search(page.text) else None
    if characters is None:
        return markdown
    text = _PlacedText(characters)
    spellings = defaultdict(list)
    for word in text.accented_words():
        spellings[text.pattern_of(word)].append(text.spelling_of(word))
    for pattern, uses in spellings.items():
        mended, count = re.subn(pattern, uses[0], markdown)
        if len(set(uses)) == 1 and count <= len(uses):  # or else it is in doubt which words are meant
            markdown = mended
    for accent in text.stray_accents():
        markdown = re.sub(rf"(?: |(?<!\*)){accent}(?=\**(?:\s|$))", "", markdown)
    return markdown


class _PlacedText:
    """A page's text as PDFium reads it. Characters are given by their index in it."""

    def __init__(self, characters: pypdfium2.PdfTextPage) -> None:
        self._characters = characters
        self._text = characters.get_text_range()
        self._accent_of: dict[int, int] = {}
        for accent in islice(_ACCENT.finditer(self._text), _MOST_ACCENTS):
            if (letter := self._letter_under(accent.start())) is not None:
                self._accent_of[letter] = accent.start()

    def accented_words(self) -> list[tuple[int, ...]]:
        words = ((*reversed(self._run(at, -1)), at, *self._run(at, 1)) for at in self._accent_of)
        return sorted(set(words))

    def stray_accents(self) -> set[str]:
        """The accents that come apart from their letters, unless one of the same kind has no letter."""
        placed = set(self._accent_of.values())
        unplaced = {each[0] for each in _ACCENT.finditer(self._text) if each.start() not in placed}
        return {self._text[accent] for accent in placed} - unplaced - {"`"}

    def spelling_of(self, word: tuple[int, ...]) -> str:
        return "".join(
            _composed(self._text[at], self._text[self._accent_of[at]])
            if at in self._accent_of
            else self._text[at]
            for at in word
        )

    def pattern_of(self, word: tuple[int, ...]) -> str:
        """The word as it stands in the text, with the accents and spaces that are inside it."""
        start, end = word[0], word[-1]
        if 0 < start - self._accent_of.get(start, start) <= 2:
            start = self._accent_of[start]
        if self._accent_of.get(end) == end + 1:
            end += 1
        inside = "".join(self._text[start : end + 1].split())
        loose = _ACCENT.sub(r" ?\g<0> ?", inside).removeprefix(" ?").removesuffix(" ?")
        return rf"(?<![^\W\d_]){loose}(?![^\W\d_])"

    def _letter_under(self, accent: int) -> int | None:
        left, bottom, right, top = self._box(accent)
        middle = (left + right) / 2
        for at in (accent + 1, accent + 2, *range(accent - 1, accent - _LONGEST_RUN, -1)):
            if self._is_letter(at):
                letter = self._box(at)
                if letter[0] < middle < letter[2] and letter[1] < top and bottom < letter[3]:
                    return at if len(_composed(self._text[at], self._text[accent])) == 1 else None
        return None

    def _run(self, start: int, step: int) -> list[int]:
        """The letters that continue a word in one direction."""
        letters = [start]
        for at in range(start + step, start + step * _LONGEST_WORD, step):
            if self._is_letter(at):
                if abs(at - letters[-1]) > 1 and not self._touch(*sorted((at, letters[-1]))):
                    break
                letters.append(at)
            elif self._text[at : at + 1] not in (" ", *_MARKS):
                break
        return letters[1:]

    def _touch(self, one: int, other: int) -> bool:
        _, bottom, right, top = self._box(one)
        return abs(self._box(other)[0] - right) < (top - bottom) * _WIDEST_GAP

    def _is_letter(self, at: int) -> bool:
        return 0 <= at < len(self._text) and self._text[at].isalpha() and self._text[at] not in _MARKS

    def _box(self, at: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(self._characters, at)
        box: tuple[float, float, float, float] = self._characters.get_charbox(index, loose=True)
        return box


def _composed(letter: str, accent: str) -> str:
    return unicodedata.normalize("NFC", _DOTTED.get(letter, letter) + _MARKS[accent])
