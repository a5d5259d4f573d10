"""Lists whose labels Markdown cannot write: letters, Roman numerals, and numbers that do not count up.

The text may say "see (b)", so such a list gets bullets, and each item opens with its own label.
"""

import re
from itertools import pairwise

from turbohtml import Element, Text

from crawler.content.nodes import class_of, first_words
from crawler.content.tidying.layout import PageStyles

_TYPE_BY_STYLE = {
    "decimal": "1", "loweralpha": "a", "lowerlatin": "a", "upperalpha": "A", "upperlatin": "A",
    "lowerroman": "i", "upperroman": "I",
}  # fmt: skip
_STYLE_NAME = r"(?<![a-z])(decimal|(?:lower|upper)-?(?:alpha|latin|roman))\b"
_IN_STYLE = re.compile(rf"list-style(?:-type)?\s*:[^;]{{0,40}}?{_STYLE_NAME}")
_IN_CLASS = re.compile(_STYLE_NAME)
_INTEGER = re.compile(r"\s*([-+]?[0-9]{1,9})(?![0-9])")
_NUMERALS = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"),
    (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_LINES = "li, p, div, dt, h1, h2, h3, h4, h5, h6"


def tidy(root: Element, styles: PageStyles) -> None:
    for listing in reversed(root.select("ol")):  # inner lists first, so that their labels end up second
        items = _items(listing)
        numbers = _numbers(listing, items)
        own_type = _type_of(listing) or _type_by_rules(listing, styles) or "1"
        types = [_type_of(item) or own_type for item in items]
        if set(types) <= {"1"} and _count_up(numbers):
            continue
        listing.tag = "ul"
        for item, number, kind in zip(items, numbers, types, strict=True):
            _open_with(item, f"{label(number, kind)}. ")


def tidy_tasks(root: Element) -> None:
    """Move the box of each item in a list of tasks to the item's start, where the Markdown writer looks."""
    for box in root.select("li > label > input[type=checkbox][disabled]"):
        if item := box.closest("li"):
            item.insert(0, box)


def task_box(field: Element, _content: str) -> str:
    """The box of a task in Markdown. Given converters, turbohtml no longer writes it by itself."""
    if not field.matches("li > [type=checkbox][disabled]:first-child"):
        return ""
    box = "[x]" if "checked" in field.attrs else "[ ]"
    return box if field.parent and field.parent.text[:1].isspace() else f"{box} "


def label(number: int, kind: str) -> str:
    """A number as a list of this HTML `type` shows it: 1, a, A, i or I."""
    if kind in ("a", "A") and number > 0:
        written = _letters(number)
    elif kind in ("i", "I") and 0 < number < 4000:
        written = _roman(number)
    else:
        written = str(number)
    return written.upper() if kind.isupper() else written


def _letters(number: int) -> str:
    letters = ""
    while number:
        number, last = divmod(number - 1, 26)
        letters = chr(ord("a") + last) + letters
    return letters


def _roman(number: int) -> str:
    numeral = ""
    for value, letters in _NUMERALS:
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral


def _items(listing: Element) -> list[Element]:
    return listing.select(":scope > li, :scope > :not(li, ol, ul) > li")


def _type_of(element: Element) -> str | None:
    """What a list or an item counts in. Sphinx and others say it with a class such as `loweralpha`."""
    if not element.attrs:
        return None
    named = _IN_STYLE.search((element.attr("style") or "")[:2000].lower())
    if named := named or _IN_CLASS.search(class_of(element)):
        return _TYPE_BY_STYLE[named[1].replace("-", "")]
    kind = element.attr("type")
    return kind if kind in _TYPE_BY_STYLE.values() else None


def _type_by_rules(listing: Element, styles: PageStyles) -> str | None:
    named = _IN_CLASS.search(styles.list_style(listing))
    return _TYPE_BY_STYLE[named[1].replace("-", "")] if named else None


def _numbers(listing: Element, items: list[Element]) -> list[int]:
    """Each item's number (HTML, "ordinal value")."""
    is_reversed = "reversed" in listing.attrs
    number = _integer(listing, "start", len(items) if is_reversed else 1)
    numbers = []
    for item in items:
        number = _integer(item, "value", number)
        numbers.append(number)
        number += -1 if is_reversed else 1
    return numbers


def _integer(element: Element, attribute: str, default: int) -> int:
    match = _INTEGER.match(element.attr(attribute) or "")
    return int(match[1]) if match else default


def _count_up(numbers: list[int]) -> bool:
    """A reader of Markdown takes a list's first number, and counts on from it whatever the others are."""
    return min(numbers, default=0) >= 0 and all(after == before + 1 for before, after in pairwise(numbers))


def _open_with(item: Element, text: str) -> None:
    """Put text at the start of an item's first line, or above it if that is in code or a table."""
    words = first_words(item)
    line = words and words.parent and words.parent.closest(f"{_LINES}, pre, td, th")
    if not (line and line.matches(_LINES)) or line.closest("li, pre") != item:
        line = item
    line.insert(0, Text(text))
