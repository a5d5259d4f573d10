"""Bold, italic, struck text and inline code where CommonMark's rules for delimiters get in the way.

turbohtml falls back on HTML tags, for a whole page, as soon as one delimiter is in doubt, which a
letter outside ASCII is enough for. Here the few that cannot be written are dropped instead.
"""

import copy
import re
from collections.abc import Callable

from turbohtml import Element, Node

_FALLBACK = re.compile(r"<(?:/strong|/em|/del|/s|(?<=`<)code)>")
_STRAY_DELIMITERS = ("****", "\N{NARROW NO-BREAK SPACE}*", "\N{IDEOGRAPHIC SPACE}*")
_CODE = "code, kbd, samp, tt"
_KINDS = {"**": ("b", "strong"), "*": ("i", "em"), "~~": ("s", "del", "strike")}
_ALL = ", ".join(tag for tags in _KINDS.values() for tag in tags)
_BREAKS = "p, div, br, hr, ul, ol, dl, li, table, pre, blockquote, h1, h2, h3, h4, h5, h6, section, figure"


def _wrap(delimiter: str) -> Callable[[Element, str], str]:
    return lambda _, text: f"{delimiter}{text}{delimiter}" if text.strip() else text


CONVERTERS = {tag: _wrap(delimiter) for delimiter, tags in _KINDS.items() for tag in tags}


def is_miswritten(markdown: str) -> bool:
    """Whether the writer fell back on tags, or left a delimiter that touches another or a wide space."""
    return bool(_FALLBACK.search(markdown)) or any(sign in markdown for sign in _STRAY_DELIMITERS)


def writable(root: Element) -> Element:
    """A copy with only the emphasis that a reader of Markdown will take for emphasis."""
    root = copy.copy(root)
    # These would hide what touches what, and a converter's text would lose the end of a block in one.
    root.strip_tags("span, font, wbr")
    for tags in _KINDS.values():
        kind = ", ".join(tags)
        for element in root.select(kind):
            nested = element.parent and element.parent.closest(kind)
            is_blank = not element.text.strip()  # a converter would lose its space
            if (
                is_blank
                or nested
                or element.select_one(_BREAKS)
                or not _stands_free(element)
                or _has_bar(element)
            ):
                element.unwrap()
    _join_code(root)
    return root


def _join_code(root: Element) -> None:
    """Two pieces of code that touch become one, since their backticks would run together."""
    for code in root.select(f":is({_CODE}) + :is({_CODE})"):
        before = code.previous_sibling
        if isinstance(before, Element) and not code.closest("pre"):
            before.extend(list(code.children))
            code.extract()


def _stands_free(element: Element) -> bool:
    """A delimiter may not lie between punctuation inside and a letter outside, or touch another one."""
    text, before, after = element.text, element.previous_sibling, element.next_sibling
    if isinstance(before, Element) and before.matches(_ALL):
        return False
    if any(edge.isspace() and not edge.isascii() for edge in (text[:1], text[-1:])):
        return False  # the writer moves only plain spaces outside
    marked_up = bool(element.select_one("*"))
    return not any(
        outside.isalnum() and not inside.isspace() and (marked_up or not inside.isalnum())
        for inside, outside in ((text[:1], _text(before)[-1:]), (text[-1:], _text(after)[:1]))
    )


def _has_bar(element: Element) -> bool:
    """In a table, what a converter returns has its bars escaped a second time, which splits the cell."""
    return bool(
        element.closest("table") and ("|" in element.text or element.select_one("[href*='|'], [src*='|']"))
    )


def _text(node: Node | None) -> str:
    return node.text if node else ""
