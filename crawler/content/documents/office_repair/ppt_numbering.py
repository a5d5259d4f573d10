"""The numbers of the lists in a .ppt file, which anydoc writes with bullets.

They are kept in an extension [MS-PPT, StyleTextProp9Atom] that comes before the text of each shape.
"""

import contextlib
import re
import struct
from collections import defaultdict, deque
from collections.abc import Iterator
from html import unescape

from crawler.content.documents.office_repair import binary_ppt
from crawler.content.documents.office_repair.binary_runs import DAMAGE, uint16, uint32
from crawler.content.documents.storage import stream_of
from crawler.content.tidying.lists import label

# [TextAutoNumberSchemeEnum]: a type of HTML list, and its punctuation. The later ones get digits.
_SCHEMES = (
    "a.", "A.", "1)", "1.", "(i)", "i)", "i.", "I.", "(a)", "a)", "(A)", "A)", "(1)", "1", "(I)", "I)",
)  # fmt: skip
_DEFAULT_STYLE = (3, 1)
_PICTURE, _HAS_NUMBER, _SCHEME = 0x800000, 0x2000000, 0x1000000
_CHARACTER_FIELDS = ((0x100000, 4),)
_LANGUAGE_FIELDS = ((1, 2), (2, 2), (4, 2), (0x40, 2), (0x20, 4))
_ITEM = re.compile(r"(<li>(?:<p>)?)(.*?)(?=</li>|</p>|<ul>|<ol)", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")

Style = tuple[int, int]
"""A list's scheme, and its first number."""


def with_labels(html: str, body: bytes) -> str:
    """Open each numbered item with its label. Items are told by their text, and then by their order."""
    labels: dict[str, deque[str]] = defaultdict(deque)
    with contextlib.suppress(*DAMAGE):
        for box in binary_ppt.text_boxes(stream_of(body, binary_ppt.STREAM)):
            for text, item_label in _labelled_items(box):
                labels["".join(text.split())].append(item_label)

    def labelled(item: re.Match[str]) -> str:
        waiting = labels.get("".join(unescape(_TAG.sub("", item[2])).split()))
        return item[1] + waiting.popleft() + item[2] if waiting else item[0]

    return _ITEM.sub(labelled, html) if labels else html


def _labelled_items(box: binary_ppt.TextBox) -> Iterator[tuple[str, str]]:
    styles = list(_styles(box.extension))
    if not any(styles):
        return
    style_at = _style_of_each_character(box, styles)
    open_lists: dict[int, tuple[Style, int]] = {}  # by level: its style, and its last number
    at = 0
    for text in box.text.split("\r"):
        if text.strip() and at < min(len(style_at), len(box.levels)):
            level, style = box.levels[at], style_at[at]
            last_style, last_number = open_lists.get(level, (None, 0))
            open_lists = {outer: each for outer, each in open_lists.items() if outer < level}
            if style:
                number = last_number + 1 if style == last_style else style[1]
                open_lists[level] = style, number
                yield text, _label(style[0], number)
        at += len(text.encode("utf-16le")) // 2 + 1


def _label(scheme: int, number: int) -> str:
    pattern = _SCHEMES[scheme] if scheme < len(_SCHEMES) else "1."
    kind = pattern.strip("().")
    return pattern.replace(kind, label(number, kind)) + " "


def _style_of_each_character(box: binary_ppt.TextBox, styles: list[Style | None]) -> list[Style | None]:
    """A run names its style by the last four bits of its number. Later runs have later styles."""
    style_at: list[Style | None] = []
    number = 0
    for run in box.runs:
        number += (run.extension - number) % 16
        if number >= len(styles):
            number = run.extension
        style_at += [styles[number] if number < len(styles) else None] * (run.end - run.start)
    return style_at


def _styles(extension: bytes) -> Iterator[Style | None]:
    at = 0
    while at + 12 <= len(extension):
        mask, at = uint32(extension, at), at + 4
        is_numbered, style = False, _DEFAULT_STYLE
        if mask & _PICTURE:
            at += 2
        if mask & _HAS_NUMBER:
            is_numbered, at = bool(uint16(extension, at)), at + 2
        if mask & _SCHEME:
            style, at = struct.unpack_from("<HH", extension, at), at + 4
        for fields in (_CHARACTER_FIELDS, _LANGUAGE_FIELDS):
            at += 4 + binary_ppt.size_of(uint32(extension, at), fields)
        yield style if is_numbered else None
