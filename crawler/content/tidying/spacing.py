"""White space: spacers that mean less than they say, and breaks that the writers of text would miss."""

from turbohtml import Element, Text

from crawler.content.nodes import is_visible, tagged, texts_in

_UNKNOWN_BLOCKS = ("center", "dialog", "dir", "fieldset", "form", "hgroup", "legend", "search")
"""Blocks that the writers of text take for parts of a line."""


def tidy_characters(root: Element) -> None:
    """Outside code blocks, make no-break spaces plain and drop soft hyphens, which are seldom shown."""
    text = root.text
    if "\xa0" not in text and "\N{SOFT HYPHEN}" not in text:
        return
    for node in texts_in(root):
        data = node.data
        has_either = "\xa0" in data or "\N{SOFT HYPHEN}" in data
        if has_either and not (node.parent and node.parent.closest("pre")):
            node.data = data.replace("\xa0", " ").replace("\N{SOFT HYPHEN}", "")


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
