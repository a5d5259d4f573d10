"""Deciding which hyphens at the ends of lines belong to the text, by how the file spells words elsewhere.

Within a paragraph liteparse drops them, which gives `wellknown`. Where it joins lines in other ways, as in
a table, it keeps them with a space, which gives `refer- enced`.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product

from liteparse.types import ParsedPage

_LETTER = r"[^\W\d_]"
_WORD = re.compile(rf"{_LETTER}+")
_FIRST_HALF = re.compile(rf"(?<!{_LETTER})({_LETTER}{{1,40}})-$")
_COMPOUND = re.compile(rf"(?<!{_LETTER})({_LETTER}+)-(?=({_LETTER}+))")
_CONJUNCTIONS = {"and", "or", "und", "oder"}
"""They follow a hyphen that is left hanging, as in `pre- and post-war`."""
_MOST_BREAKS = 200


class PdfHyphens:
    def __init__(self, pages: Sequence[ParsedPage]) -> None:
        self._pages = pages

    def mended(self, markdown: str, page: ParsedPage) -> str:
        """A page's Markdown, in which a word that is broken over two lines is spelt as it would be on one."""
        firsts, seconds = _halves(page)
        if not firsts:
            return markdown

        def spelt(word: re.Match[str]) -> str:
            first, joint, second = word.groups()
            if second not in seconds or markdown[word.start() - 1 : word.start()].isalpha():
                return word[0]
            return first + self._joint(first.lower(), joint, second) + second

        longest_first = "|".join(sorted(firsts, key=len, reverse=True))
        return re.sub(rf"({longest_first})(- |)({_LETTER}+)", spelt, markdown)

    def _joint(self, first: str, given: str, second: str) -> str:
        """What belongs between the two halves. `given` is what liteparse put there."""
        is_capital, second = second[0].isupper(), second.lower()
        if first + second in self._words:
            return ""
        if (first, second) in self._compounds:
            return "-"
        if second in _CONJUNCTIONS:
            return "- "
        if is_capital:
            return given
        if second not in self._words:
            return ""
        return given if given or self._has_broken_words else "-"

    @cached_property
    def _pieces(self) -> set[str]:
        """What stands between spaces, except at a line's start or before a hyphen, where it may be a half."""
        lines = (item.text.strip().partition(" ")[2] for page in self._pages for item in page.text_items)
        return {piece.lower() for piece in set(" ".join(lines).split()) if not piece.endswith("-")}

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(" ".join(self._pieces)))

    @cached_property
    def _compounds(self) -> set[tuple[str, str]]:
        return {pair for piece in self._pieces if "-" in piece for pair in _COMPOUND.findall(piece)}

    @cached_property
    def _has_broken_words(self) -> bool:
        """Typesetters break words between syllables. Word processors mostly break them only at a hyphen."""
        pairs = (pair for page in self._pages for pair in product(*_halves(page)))
        return any((first + second).lower() in self._words for first, second in pairs)


def _halves(page: ParsedPage) -> tuple[set[str], set[str]]:
    """The letters before a hyphen that ends a line, and those that start a line.

    They are not paired, because the lines of two columns come in turns.
    """
    lines = [item.text.strip() for item in page.text_items]
    ends = [_FIRST_HALF.search(line) for line in lines if line.endswith("-")][:_MOST_BREAKS]
    starts = map(_WORD.match, lines) if ends else ()
    return {end[1] for end in ends if end}, {start[0] for start in starts if start}
