"""The places in a line where two texts touch, with only tags between them."""

from collections.abc import Iterable
from typing import NamedTuple

from turbohtml import Element, Node, Text

_ENDS_LINE = frozenset({
    "address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
    "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "search",
    "section", "summary", "table", "td", "th", "tr", "ul",
})  # fmt: skip
_SPACES = " \n\t\r\f\xa0"
_NO_GAP_AFTER, _NO_GAP_BEFORE = frozenset(_SPACES + "([{“‘"), frozenset(_SPACES + ".,;:!?)]}”’")
_LONGEST = 200


class Seam(NamedTuple):
    """In `<a><b>one</b></a><img><i>two</i>`, <b> and <a> are closed, <img> is empty and <i> is opened."""

    left: Node
    right: Node
    """The two siblings that are, or hold, the texts."""
    closed: list[Element]
    empty: list[Element]
    opened: list[Element]
    ending: str
    opening: str
    """The last of the left one's text, and the first of the right one's."""

    @property
    def elements(self) -> list[Element]:
        return self.closed + self.opened

    @property
    def is_between_elements(self) -> bool:
        return bool(self.closed and self.opened)


def seams(texts: Iterable[tuple[Text, str]]) -> list[Seam]:
    """The seams that could hide a gap, among all of a tree's text nodes and their texts.

    Those in code do not, since its tokens are only coloured.
    """
    pairs = []
    touching = None
    for node, text in texts:
        if touching is not None and text[0] not in _NO_GAP_BEFORE:
            pairs.append((touching, node))
        touching = None if text[-1] in _NO_GAP_AFTER else node
    return [seam for pair in pairs if (seam := _between(*pair))]


def _between(first: Text, second: Text) -> Seam | None:
    left: Node = first
    closed: list[Element] = []
    while left.next_sibling is None:
        parent = left.parent
        if not isinstance(parent, Element) or parent.tag in _ENDS_LINE:
            return None
        closed.append(left := parent)
    if not left.parent or left.parent.closest("pre, code"):
        return None
    return _walk_on(left, second, closed)


def _walk_on(left: Node, second: Text, closed: list[Element]) -> Seam | None:
    """Follow the tags from the end of `left` to the next text, unless one of them ends the line."""
    empty: list[Element] = []
    opened: list[Element] = []
    node = left.next_sibling
    while node != second:
        if isinstance(node, Element):
            if node.tag in _ENDS_LINE:
                return None
            opened.append(node)
            node = node[0] if len(node) else None
        elif node is not None:
            node = node.next_sibling
        elif opened:
            empty.append(opened.pop())
            node = empty[-1].next_sibling
        elif isinstance(parent := left.parent, Element) and parent.tag not in _ENDS_LINE:
            closed.append(left := parent)
            node = left.next_sibling
        else:
            return None
    if not (closed or empty or opened):  # only a comment stood between them
        return None
    right = opened[0] if opened else second
    return Seam(left, right, closed, empty, opened, left.text[-_LONGEST:], right.text[:_LONGEST])
