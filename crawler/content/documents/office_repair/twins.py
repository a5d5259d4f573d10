"""Applying the styles of run_styles.py to .doc, .ppt and .xls files.

These files have no room for marks or wider characters, since their parts refer to each other by offset. So a
twin of the file is read too, in which a letter stands in for each character that is off the line or is a
symbol. Where the two texts differ, the letter says what belongs there.
"""

import re
import string
from collections.abc import Callable, Iterator
from html import escape, unescape
from itertools import groupby
from typing import NamedTuple

from crawler.content.documents.office_repair import binary_doc, binary_doc_styles, binary_ppt, binary_xls
from crawler.content.documents.office_repair.binary_runs import DAMAGE, NOTHING, StyledRun
from crawler.content.documents.storage import stream_of, with_stream

_TAG = re.compile(r"(<[^>]*>)")
_SURROGATES = range(0xD800, 0xE000)
_SCRIPT_LETTERS = {"sup": ("P", "Q"), "sub": ("B", "C")}
"""The second letter stands in for the first."""
_SYMBOL_LETTERS = re.sub("[PQBC]", "", string.ascii_letters + string.digits)
_SYMBOL_PLACE = "?"
"""What the first file has where the twin has a symbol's letter."""


class _Meaning(NamedTuple):
    tag: str = ""
    symbol: str = ""


def html_of(body: bytes, convert: Callable[[bytes], str]) -> str:
    """The HTML that `convert` makes of a file, with its styles applied."""
    try:
        name, stream, runs = _styled_runs(body)
        twins = _Twins(stream, runs)
        first = with_stream(body, name, twins.first) if twins.first != stream else body
        second = with_stream(body, name, twins.second) if twins.second != twins.first else None
    except DAMAGE:
        return convert(body)
    html = convert(first)
    return twins.merged(html, convert(second)) if second else html


def _styled_runs(body: bytes) -> tuple[str, bytes, Iterator[StyledRun]]:
    if stream := stream_of(body, binary_doc.STREAM):
        return binary_doc.STREAM, stream, binary_doc_styles.styled_runs(binary_doc.WordFile(body))
    if stream := stream_of(body, binary_ppt.STREAM):
        return binary_ppt.STREAM, stream, binary_ppt.styled_runs(stream)
    stream = stream_of(body, binary_xls.STREAM)
    return binary_xls.STREAM, stream, binary_xls.styled_runs(stream)


class _Twins:
    """The two versions of a stream. Hidden text is in neither."""

    def __init__(self, stream: bytes, runs: Iterator[StyledRun]) -> None:
        self._symbol_letters: dict[_Meaning, str] = {}
        first, second = bytearray(stream), bytearray(stream)
        for run in runs:
            for at in range(run.start, min(run.end, len(stream) - run.width + 1), run.width):
                place = slice(at, at + run.width)
                in_first, in_second = self._pair_for(chr(int.from_bytes(stream[place], "little")), run)
                first[place] = ord(in_first).to_bytes(run.width, "little")
                second[place] = ord(in_second).to_bytes(run.width, "little")
        self.first, self.second = bytes(first), bytes(second)
        self._meanings = {letter: meaning for meaning, letter in self._symbol_letters.items()}
        for tag, letters in _SCRIPT_LETTERS.items():
            self._meanings |= dict.fromkeys(letters, _Meaning(tag))

    def _pair_for(self, character: str, run: StyledRun) -> tuple[str, str]:
        """What each of the versions has in a character's place."""
        if run.style.is_hidden and character >= " ":
            return NOTHING, NOTHING
        if character <= " " or character == "\xa0" or ord(character) in _SURROGATES:  # these give structure
            return character, character
        shown = run.style.characters(run.symbol or character)
        meaning = _Meaning(run.style.tag, shown)
        has_room = meaning in self._symbol_letters or len(self._symbol_letters) < len(_SYMBOL_LETTERS)
        if shown != character and has_room:
            if meaning not in self._symbol_letters:
                self._symbol_letters[meaning] = _SYMBOL_LETTERS[len(self._symbol_letters)]
            return _SYMBOL_PLACE, self._symbol_letters[meaning]
        if run.style.tag:
            letter, other_letter = _SCRIPT_LETTERS[run.style.tag]
            return character, other_letter if character == letter else letter
        return character, character

    def merged(self, html: str, twin_html: str) -> str:
        pieces, twin_pieces = _TAG.split(html), _TAG.split(twin_html)
        if len(pieces) != len(twin_pieces):
            return html
        for index in range(0, len(pieces), 2):  # texts and tags alternate
            if pieces[index] != twin_pieces[index]:
                pieces[index] = self._merged_text(unescape(pieces[index]), unescape(twin_pieces[index]))
        return "".join(pieces)

    def _merged_text(self, text: str, twin_text: str) -> str:
        if len(text) != len(twin_text):
            return escape(text)
        shown = []
        for character, letter in zip(text, twin_text, strict=True):
            meaning = _Meaning() if character == letter else self._meanings.get(letter, _Meaning())
            shown.append((meaning.tag, meaning.symbol or character))
        html = []
        for tag, pairs in groupby(shown, lambda pair: pair[0]):
            run = escape("".join(character for _, character in pairs))
            html.append(f"<{tag}>{run}</{tag}>" if tag else run)
        return "".join(html)
