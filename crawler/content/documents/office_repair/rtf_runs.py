"""Applying the styles of run_styles.py to the text of an RTF file."""

import re

from crawler.content.documents.office_repair.run_styles import PLAIN, RunStyle
from crawler.content.documents.symbol_fonts import symbol_font

_ANY_SIGN = re.compile(rb"\\(?:super|sub|v|deleted|shptxt)(?![a-z])|\\\*\\cs|Symbol|Wingdings|Webdings")
_FONT = re.compile(
    rb"""\\f (?P<number> \d++ ) (?: \\ (?!f\d) [a-z]++ -?\d*+ | \{ [^{}]*+ \} | \s ){1,20}+
    (?P<name> [A-Za-z] [\w ]*+ ) (?: ; | \{ \\\* \\falt )""",
    re.VERBOSE,
)
"""An entry in the table of fonts, which comes before any text that might look like one."""
_TOKEN = re.compile(
    rb"""(?P<text> (?: [^\\{}] | \\'.. | \\u-?\d++[ ]? | \\[\\{}~_-] )++ )
    | \{ \\field \s* \{ \\\* \\fldinst \s* SYMBOL [ ] (?P<symbol> \d{2,3} ) [ ] \\\\f [ ]
      "(?P<font> [^"{}]* )" [^{}]* \} \s* \{ \\fldrslt [^{}]* \} \s* \}
    | (?: (?P<star> \\\* ) (?= \\cs\d ) )? \\ (?P<word> [a-zA-Z]++ | \* ) (?P<number> -?\d++ )? [ ]?
    | \\. | [{}]""",
    re.VERBOSE | re.DOTALL,
)
_CHARACTER = re.compile(
    rb"\\u(?P<unicode>-?\d{1,5}) ?\s*(?:\\'..|\?)?|\\'(?P<hex>[0-9a-fA-F]{2})|\\?(?P<plain>[ -~])"
)
_TAG_BY_WORD = {b"super": "sup", b"sub": "sub", b"nosupersub": ""}
_OTHER_TEXTS = (b"*", b"fldinst", b"pict", b"object", b"fonttbl", b"stylesheet")
"""These open a group whose text is not for the reader."""
_OWN_TEXTS = (b"footnote", b"shptxt", b"result")
"""These open a group whose text is, but is no part of the line around it."""
_CHARACTER_WORDS = (b"emdash", b"endash", b"lquote", b"rquote", b"ldblquote", b"rdblquote", b"bullet")


def marked(body: bytes) -> bytes:
    if not _ANY_SIGN.search(body):
        return body
    fonts = {number: symbol_font(name.decode()) for number, name in reversed(_FONT.findall(body))}
    pieces, at = [], 0
    styles: list[RunStyle | None] = [PLAIN]  # one for each open group, or None if it is not for the reader
    while token := _TOKEN.match(body, at):
        piece, word, style = token[0], token["word"], styles[-1]
        if word == b"bin":  # raw bytes follow
            piece = body[at : token.end() + abs(int((token["number"] or b"0")[:10]))]
        at += len(piece)
        if piece == b"{":
            styles.append(style)
        elif piece == b"}" and len(styles) > 1:
            styles.pop()
        elif word in _OTHER_TEXTS:
            styles[-1] = None
        elif word in _OWN_TEXTS:
            styles[-1] = PLAIN
            if word == b"shptxt":  # a text box would start in the middle of the line that it is tied to
                piece += rb"\line "
        elif style is None:
            pass
        elif token["star"]:  # OpenOffice puts it before a run's style, and anydoc would skip the run
            piece = piece.removeprefix(token["star"])
        elif token["symbol"]:
            style = style._replace(font=symbol_font(token["font"].decode("latin-1")))
            piece = _written(style.marked(chr(int(token["symbol"]))))
        elif token["text"] or word in _CHARACTER_WORDS:
            piece = _marked_text(piece, style, is_word=bool(word))
        elif word:
            styles[-1] = _changed(style, word, token["number"], fonts)
        pieces.append(piece)
    return b"".join(pieces)


def _changed(style: RunStyle, word: bytes, number: bytes | None, fonts: dict[bytes, str]) -> RunStyle:
    if word == b"plain":
        return PLAIN
    if word in _TAG_BY_WORD:
        return style._replace(tag=_TAG_BY_WORD[word])
    if word in (b"v", b"deleted"):
        return style._replace(is_hidden=number != b"0")
    if word == b"f" and number:
        return style._replace(font=fonts.get(number, ""))
    return style


def _marked_text(text: bytes, style: RunStyle, *, is_word: bool) -> bytes:
    if style.is_hidden:
        return b"{}"  # which ends the control word before it, as the text did
    if style == PLAIN or not text.strip():
        return text
    if style.font and not is_word:
        return _written(style.marked("".join(map(_character, _CHARACTER.finditer(text)))))
    start, end = style.marks()
    return _written(start) + text + _written(end)


def _character(written: re.Match[bytes]) -> str:
    if written["unicode"]:
        return chr(int(written["unicode"]) % 0x10000)
    return chr(int(written["hex"], 16)) if written["hex"] else written["plain"].decode()


def _written(text: str) -> bytes:
    """RTF writes a character as signed 16-bit numbers, each with a stand-in for readers that lack it."""
    units = memoryview(text.encode("utf-16le", "surrogatepass")).cast("h")
    return rb"{\uc1" + b"".join(rb"\u%d?" % unit for unit in units) + b"}"
