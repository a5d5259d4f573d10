"""Marking the superscripts and subscripts of an RTF file, as superscripts.py does in the formats of XML."""

import re

from crawler.content.documents.superscripts import MARKS

_ANY_SIGN = re.compile(rb"\\(?:super|sub)(?![a-z])")
_TOKEN = re.compile(
    rb"""(?P<text> (?: [^\\{}] | \\'.. | \\u-?\d++[ ]? | \\[\\{}~_-] )++ )
    | \\ (?P<word> [a-zA-Z]++ | \* ) (?P<number> -?\d++ )? [ ]?
    | \\. | [{}]""",
    re.VERBOSE | re.DOTALL,
)
_TAG_BY_WORD = {b"super": "sup", b"sub": "sub", b"nosupersub": None, b"plain": None}
_OTHER_TEXTS = (b"*", b"footnote", b"fldinst", b"pict", b"object")
"""These open a group whose text is not part of the line around it."""
# RTF writes a character as a signed 16-bit number, and a stand-in for readers that lack it.
_RTF_MARKS = {
    tag: [rb"{\uc1\u%d?}" % (ord(mark) - 0x10000) for mark in marks] for tag, marks in MARKS.items()
}


def marked(body: bytes) -> bytes:
    if not _ANY_SIGN.search(body):
        return body
    pieces, at = [], 0
    tags: list[str | None] = [None]  # one for each group that is open
    while token := _TOKEN.match(body, at):
        piece, word = token[0], token["word"]
        if word == b"bin":  # raw bytes follow
            piece = body[at : token.end() + abs(int((token["number"] or b"0")[:10]))]
        at += len(piece)
        if piece == b"{":
            tags.append(tags[-1])
        elif piece == b"}" and len(tags) > 1:
            tags.pop()
        elif word in _TAG_BY_WORD or word in _OTHER_TEXTS:
            tags[-1] = _TAG_BY_WORD.get(word)
        elif (tag := tags[-1]) and (token["text"] or b"").strip():
            start, end = _RTF_MARKS[tag]
            piece = start + piece + end
        pieces.append(piece)
    return b"".join(pieces)
