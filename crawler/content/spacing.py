"""White space: spacers that mean less than they say, and gaps that only the page's styles make."""

from typing import cast

from turbohtml import Element, Text

from crawler.content.nodes import is_visible, tagged

_UNKNOWN_BLOCKS = ("center", "dialog", "dir", "fieldset", "form", "hgroup", "legend", "search")
"""Blocks that the writers of text take for parts of a line."""


def tidy(root: Element, text: str) -> None:
    """`text` is the root's, by which most pages are spared a search."""
    if "\xa0" in text:
        _plain_spaces(root)
    for block in tagged(root, *_UNKNOWN_BLOCKS):
        block.wrap_children(Element("div"))
    for line_break in reversed(root.select("br")):  # `<br><br>` means a new paragraph
        before = next(filter(is_visible, line_break.previous_siblings), None)
        if before is None or (isinstance(before, Element) and before.tag in ("br", "p", "div")):
            line_break.tag = "p"
    for element in root.select("button, label, rt, del, s, a + a"):
        if element.tag == "rt":  # how the word before it is pronounced
            element.insert(0, Text("("))
            element.append(Text(")"))
        else:
            _set_apart(element)


def _plain_spaces(root: Element) -> None:
    for parent in cast(list[Element], root.xpath("descendant::text()[contains(., '\xa0')]/..")):
        if not parent.closest("pre"):
            for text in parent.children:
                if isinstance(text, Text):
                    text.data = text.data.replace("\xa0", " ")


def _set_apart(element: Element) -> None:
    """Buttons, links and prices that touch in the markup are not one word."""
    before = element.previous_sibling
    after = None if element.tag == "a" else element.next_sibling
    if not (isinstance(before, Element) or isinstance(after, Element)) or element.closest("pre, code"):
        return
    if isinstance(before, Element) and (element.tag != "a" or before.attr("href") != element.attr("href")):
        element.insert_before(Text(" "))
    if isinstance(after, Element):
        element.insert_after(Text(" "))
