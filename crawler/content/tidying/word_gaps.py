"""Gaps between words that touch in the markup, and that only the page's styles set apart.

`<span class=price>9.50</span><span class=offer>10% off</span>` must not read `9.5010% off`. Style sheets are
not read, and editors do cut words into several elements, so a gap needs evidence: from the elements' tags and
classes, or from the way that their texts meet.
"""

import re

from turbohtml import Element, Node, Text

from crawler.content.nodes import class_of

_STRUCK = frozenset({"del", "s", "strike"})
_ALWAYS_APART = _STRUCK | {"button", "label", "noscript"}
_NEED_EVIDENCE = frozenset({"span", "time", "small"})
_CANDIDATES = "span, time, small, button, label, noscript, del, s, strike, a + a, kbd + kbd"
_BOX_TAGS = frozenset({"span", "time", "small", "a"})
"""Inline elements that pages use as boxes for separate things. Others only format their text."""
_BLOCKS = frozenset({"div", "p", "ul", "ol", "br", "table", "h1", "h2", "h3", "h4", "h5", "h6"})
_OWN_LINE = re.compile(
    r"(?<![\w-])(?:d-)?(?:block|flex|grid)(?![\w-])|sr-only|visually-?hidden|screen-?reader|display:\s*block"
)
_ROW_OF_BOXES = re.compile(r"(?<![\w-])(?:d-)?(?:inline-)?(?:flex|grid)(?![\w-])")
_EDITORS_CLASS = re.compile(r"(?:[a-z]{1,2}\d++ ?)++$|.*textrun")
"""What word processors call a run of text in one style, such as `c3`."""
_CENTS_CLASS = re.compile(r"cents|fraction|decimal")
_ENDS_PHRASE = ".!?:)%"
_CURRENCIES = "$€£¥₹"
_LONGEST = 200


def tidy(root: Element) -> None:
    has_code = bool(root.select_one("pre, code"))  # its highlighted tokens are left alone
    for element in root.select(f":is({_CANDIDATES}):not(pre *, code *)" if has_code else _CANDIDATES):
        if not _may_touch(element):
            continue
        if element.tag not in _NEED_EVIDENCE:
            _set_apart(element)
        elif text := element.text:
            if _can_start(text[0]) and (before := _beside(element, "previous_sibling")):
                _part(before, element)
            if _can_end(text[-1]) and (after := _beside(element, "next_sibling")):
                _part(element, after)


def _may_touch(element: Element) -> bool:
    """False for most elements, which have nothing or white space on each side."""
    before, after = element.previous_sibling, element.next_sibling
    if before is not None and not (type(before) is Text and before.data[-1:].isspace()):
        return True
    return after is not None and not (type(after) is Text and after.data[:1].isspace())


def _set_apart(element: Element) -> None:
    """Buttons, links, keys and struck prices are never part of the element beside them."""
    before, after = element.previous_sibling, element.next_sibling
    if isinstance(before, Element) and before.tag != "br":
        if element.tag != "a" or before.attr("href") != element.attr("href"):
            element.insert_before(Text(" "))
    elif isinstance(before, Text) and _run_together(element, before.data[-1:] + element.text[:1]):
        element.insert_before(Text(" "))
    if element.tag not in _ALWAYS_APART:
        return
    if isinstance(after, Element) or (
        isinstance(after, Text) and _run_together(element, element.text[-1:] + after.data[:1])
    ):
        element.insert_after(Text(" "))


def _run_together(element: Element, meeting: str) -> bool:
    """Whether the two characters at an element's edge need a gap. A correction may strike out one letter."""
    if len(meeting) < 2:
        return False
    if element.tag in _STRUCK:
        return meeting.isdigit()
    return element.tag in _ALWAYS_APART and meeting.isalnum()


def _can_start(character: str) -> bool:
    return character.isalnum() or character in _CURRENCIES


def _can_end(character: str) -> bool:
    return character.isalnum() or character in _ENDS_PHRASE


def _beside(element: Element, side: str) -> Node | None:
    """The nearest sibling on one side that has text, unless a block comes first."""
    node: Node | None = element
    while (node := getattr(node, side)) is not None:
        if isinstance(node, Element) and node.tag in _BLOCKS:
            return None
        if isinstance(node, Text | Element) and node.text:
            return node
    return None


def _part(left: Node, right: Node) -> None:
    """Put a space between two nodes that touch, if they are separate things, or a point before cents."""
    ending, opening = left.text[-_LONGEST:], right.text[:_LONGEST]
    if not (_can_end(ending[-1]) and _can_start(opening[0])):
        return
    if ending[-1].isdigit() and re.fullmatch(r"\d\d\W*", opening) and _CENTS_CLASS.search(class_of(right)):
        right.insert_before(Text("."))
    elif _are_separate(left, right, ending, opening):
        right.insert_before(Text(" "))


def _are_separate(left: Node, right: Node, ending: str, opening: str) -> bool:
    if len(ending) == 1 and (ending.isalpha() or len(opening) == 1):
        return False  # a drop capital, or an element for each character
    if opening[0].isdigit() and re.search(r"(?:^|\d)[.:]$", ending):
        return False  # 19.99 or 12:30
    if _stands_alone(left) or _stands_alone(right):
        return True
    are_elements = isinstance(left, Element) and isinstance(right, Element)
    if are_elements and _ROW_OF_BOXES.search(_styling(left.parent)):
        return True
    if _starts_anew(ending, opening):
        if (isinstance(left, Element) and " " in ending) or (isinstance(right, Element) and " " in opening):
            return True
        return _is_box(left) and _is_box(right) and bool(class_of(left) or class_of(right))
    if opening[0].isalpha() and not opening[0].isupper() and not (ending[-1].isdigit() and " " in opening):
        return False  # the rest of a word, a unit, or a script that has no spaces
    if not ending[-1].isalnum() and " " not in ending and not ending.endswith(")"):
        return False  # a name such as `collections.OrderedDict`
    return _is_box(left) and _is_box(right) and class_of(left) != class_of(right)


def _starts_anew(ending: str, opening: str) -> bool:
    """Whether a capital follows as it would not inside a word: `offerBuy`, `2025Read`, `Try it.Buy`."""
    if not opening[0].isupper():
        return False
    if ending[-1] in _ENDS_PHRASE:
        return " " in ending
    return not ending.endswith("Mc") and (ending[-1].islower() or opening[1:2].islower())


def _styling(node: Node | None) -> str:
    if not isinstance(node, Element):
        return ""
    return f"{class_of(node)} {(node.attr('style') or '')[:_LONGEST]}"


def _stands_alone(node: Node) -> bool:
    """Whether a node is a date, is styled as a block, or is only for screen readers."""
    return isinstance(node, Element) and (node.tag == "time" or bool(_OWN_LINE.search(_styling(node))))


def _is_box(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in _BOX_TAGS and not _EDITORS_CLASS.match(class_of(node))
