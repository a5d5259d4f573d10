"""White space: spacers that mean less than they say, and breaks that the writers of text would miss."""

from collections.abc import Iterator
from typing import cast

from turbohtml import Element, NodeFilter, NodeIterator, Text

from crawler.content.nodes import is_visible, tagged

_UNKNOWN_BLOCKS = ("center", "dialog", "dir", "fieldset", "form", "hgroup", "legend", "search")
"""Blocks that the writers of text take for parts of a line."""


def plain_texts(root: Element) -> Iterator[tuple[Text, str]]:
    """Each text node with its text, once its no-break spaces are plain and its soft hyphens are gone.

    Code blocks keep both. A walk over every text is slow, so the search for seams shares this one.
    """
    for node in cast(Iterator[Text], NodeIterator(root, NodeFilter.SHOW_TEXT)):
        text = node.data
        has_either = not text.isascii() and ("\xa0" in text or "\N{SOFT HYPHEN}" in text)
        if has_either and not (node.parent and node.parent.closest("pre")):
            node.data = text = text.replace("\xa0", " ").replace("\N{SOFT HYPHEN}", "")
        if text:
            yield node, text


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
    """`<br><br>` means a new paragraph."""
    before = next(filter(is_visible, line_break.previous_siblings), None)
    return before is None or (isinstance(before, Element) and before.tag in ("br", "p", "div"))
