"""White space: spacers that mean less than they say, and breaks that the writers of text would miss."""

from collections.abc import Iterator
from typing import cast

from turbohtml import Element, NodeFilter, NodeIterator, Text

from crawler.content.nodes import is_visible, tagged

_UNKNOWN_BLOCKS = ("center", "dialog", "dir", "fieldset", "form", "hgroup", "legend", "search")
"""Blocks that the writers of text take for parts of a line."""
_ENDS_LINE = frozenset({"br", "p", "div", "blockquote", "ul", "ol", "dl", "table", "pre", "figure", "hr"})
_FILLERS = frozenset("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH JOINER}")
"""Editors put one of these in a paragraph that is left empty. Between words they have a meaning."""


def plain_texts(root: Element) -> Iterator[tuple[Text, str]]:
    """Each text node with its text, once its no-break spaces are plain and its soft hyphens are gone.

    Code blocks keep both. A walk over every text is slow, so the search for seams shares this one.
    """
    for node in cast(Iterator[Text], NodeIterator(root, NodeFilter.SHOW_TEXT)):
        text = node.data
        if not text.isascii():
            if text in _FILLERS and _fills_block(node):
                node.data = text = ""
            has_either = "\xa0" in text or "\N{SOFT HYPHEN}" in text
            if has_either and not (node.parent and node.parent.closest("pre")):
                node.data = text = text.replace("\xa0", " ").replace("\N{SOFT HYPHEN}", "")
        if text:
            yield node, text


def _fills_block(node: Text) -> bool:
    is_alone = node.previous_sibling is None and node.next_sibling is None
    return is_alone and node.parent is not None and node.parent.matches("p, h1, h2, h3, h4, h5, h6")


def tidy_breaks(root: Element) -> None:
    """Mark the starts of paragraphs, and put readings in brackets."""
    elements = tagged(root, "br", "rt", *_UNKNOWN_BLOCKS)
    for element in elements:
        if element.tag == "rt":  # how the word before it is pronounced
            element.insert(0, Text("("))
            element.append(Text(")"))
        elif element.tag != "br":
            element.wrap_children(Element("div"))
    for element in reversed(elements):
        if element.tag == "br" and _starts_paragraph(element):
            element.tag = "p"


def _starts_paragraph(line_break: Element) -> bool:
    """`<br><br>` means a new paragraph, and so does a <br> after a block."""
    before = next(filter(is_visible, line_break.previous_siblings), None)
    if not isinstance(before, Element):
        return before is None
    if before.tag in _ENDS_LINE:
        return True
    last = next(filter(is_visible, reversed(before)), None)  # as in `<b>Title<br></b><br>`
    return isinstance(last, Element) and last.tag == "br"
