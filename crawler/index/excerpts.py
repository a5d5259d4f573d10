"""The part of a passage that shows why a search found it, as plain text."""

import re
from collections.abc import Iterator

from crawler.content.chunking import plain_text
from crawler.index.words import plain_terms, query_terms

_LENGTH = 300
_PIECE_LENGTH = 100
_QUOTE_MARKS = re.compile(r"\s*(?:>(?: |$))+")
_FENCE = re.compile(r"\s*(`{3,})([^`]*)")
_HEADING_OR_RULE = re.compile(r"#{1,6} .*|[\s|:-]*")
_TAG_OR_CODE = re.compile(r"(?P<code>`[^`]*`)|(?<!\\)(?:(?P<break><br>)|</?code>)")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?![a-z])|(?<=。)")
_PIECE = re.compile(rf".{{1,{_PIECE_LENGTH}}}(?: |$)|.{{{_PIECE_LENGTH}}}")


def excerpt(markdown: str, query: str) -> str:
    """The passage from its sentence that has most of the query's words. An ellipsis marks a cut sentence."""
    sentences = [each for line in _plain_lines(markdown) for each in _SENTENCE_END.split(line) if each]
    if not sentences:
        return ""
    wanted = set(query_terms(query))
    first, *rest = sentences[_best(sentences, wanted) :]
    if len(first) > _LENGTH:
        pieces = _PIECE.findall(first)
        if start := _best(pieces, wanted):
            first = "…" + "".join(pieces[start:])
    return _shortened(" ".join([first, *rest]))


def _best(texts: list[str], wanted: set[str]) -> int:
    """The place of the first text that has most of the terms."""
    counts = [len(wanted.intersection(plain_terms(text))) for text in texts]
    return counts.index(max(counts))


def _shortened(text: str) -> str:
    """Cut between words, in a script that has spaces."""
    if len(text) <= _LENGTH:
        return text
    space = text.rfind(" ", _LENGTH - 30, _LENGTH + 1)
    return text[: space if space > 0 else _LENGTH] + "…"


def _plain_lines(markdown: str) -> Iterator[str]:
    """The lines without their marks, and without headings. Code stays as it is written."""
    open_fence, is_code_quoted = "", False
    for written in markdown.split("\n"):
        quote = _QUOTE_MARKS.match(written)
        line = written[quote.end() :] if quote and (is_code_quoted or not open_fence) else written
        fence = _FENCE.fullmatch(line)
        if open_fence and line.strip() == open_fence:
            open_fence = ""
        elif open_fence:
            yield " ".join(line.split())
        elif fence:
            open_fence, is_code_quoted = fence[1], bool(quote)
        elif not _HEADING_OR_RULE.fullmatch(line):
            without_tags = _TAG_OR_CODE.sub(_untagged, line.strip("| "))
            yield " ".join(plain_text(without_tags).split())


def _untagged(found: re.Match[str]) -> str:
    return found["code"] or (" " if found["break"] else "")
