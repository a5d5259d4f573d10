"""Finding the superscripts and subscripts of .doc, .ppt and .xls files, which anydoc writes on the line.

These files have no room for marks, since their parts refer to each other by offset. So a twin of the file
is read too, in which a letter stands in for each character that is off the line. Where the two texts differ,
the letter says which way.
"""

import io
import re
from collections.abc import Callable
from html import escape, unescape
from itertools import groupby

import olefile

from crawler.content.documents import binary_doc, binary_ppt, binary_xls
from crawler.content.documents.binary_runs import DAMAGE, RaisedRun

_STAND_INS = {"sup": "PQ", "sub": "BC"}
"""The second letter stands in for the first."""
_TAG_BY_STAND_IN = {letter: tag for tag, letters in _STAND_INS.items() for letter in letters}
_TAG = re.compile(r"(<[^>]*>)")
_SURROGATES = range(0xD800, 0xE000)


def html_of(body: bytes, convert: Callable[[bytes], str]) -> str:
    """The HTML that `convert` makes of a file, with <sup> and <sub> added."""
    html = convert(body)
    try:
        twin = _twin_of(body)
    except DAMAGE:
        return html
    return _merged(html, convert(twin)) if twin else html


def _twin_of(body: bytes) -> bytes | None:
    file = io.BytesIO(body)
    with olefile.OleFileIO(file, write_mode=True) as storage:
        if storage.exists(name := "WordDocument"):
            stream = storage.openstream(name).read()
            table = storage.openstream(binary_doc.table_name(stream)).read()
            runs = list(binary_doc.raised_runs(stream, table))
        elif storage.exists(name := binary_ppt.STREAM):
            stream = storage.openstream(name).read()
            runs = list(binary_ppt.raised_runs(stream))
        else:
            stream = storage.openstream(name := "Workbook").read()
            runs = list(binary_xls.raised_runs(stream))
        if not runs:
            return None
        storage.write_stream(name, _with_stand_ins(stream, runs))
        return file.getvalue()


def _with_stand_ins(stream: bytes, runs: list[RaisedRun]) -> bytes:
    changed = bytearray(stream)
    for run in runs:
        first, second = map(ord, _STAND_INS[run.tag])
        for at in range(run.start, min(run.end, len(stream) - run.width + 1), run.width):
            code = int.from_bytes(stream[at : at + run.width], "little")
            if code > ord(" ") and code not in _SURROGATES and code != 0xA0:  # the others give structure
                changed[at : at + run.width] = (second if code == first else first).to_bytes(
                    run.width, "little"
                )
    return bytes(changed)


def _merged(html: str, twin_html: str) -> str:
    pieces, twin_pieces = _TAG.split(html), _TAG.split(twin_html)
    if len(pieces) != len(twin_pieces):
        return html
    for index in range(0, len(pieces), 2):  # texts and tags alternate
        if pieces[index] != twin_pieces[index]:
            pieces[index] = _tagged(unescape(pieces[index]), unescape(twin_pieces[index]))
    return "".join(pieces)


def _tagged(text: str, twin_text: str) -> str:
    if len(text) != len(twin_text):
        return escape(text)
    html = []
    for tag, pairs in groupby(zip(text, twin_text, strict=True), _tag_of):
        run = escape("".join(character for character, _ in pairs))
        html.append(f"<{tag}>{run}</{tag}>" if tag else run)
    return "".join(html)


def _tag_of(pair: tuple[str, str]) -> str | None:
    character, stand_in = pair
    return None if character == stand_in else _TAG_BY_STAND_IN.get(stand_in)
