"""Text that a style raises, lowers or strikes out. It gets the tag that says so."""

import re

from turbohtml import Element

from crawler.content.document import Document
from crawler.content.nodes import ClassNames, select_rare

_STYLED = ("span[style*=vertical-align]", "span[style*=line-through]", "a[role=doc-noteref]")
_POSITION = re.compile(r"vertical-align\s*:\s*(sup|sub)")


def tidy(root: Element, document: Document, classes: ClassNames) -> bool:
    """Retag such text, and say whether there may now be a <sup> or a <sub> that the page lacked.

    Google Docs raises text with a style, pandoc leaves a note's mark to a style sheet, and shops strike out
    old prices with a class.
    """
    for element in classes.select("line-through", "strikethrough"):
        if element.tag == "span":
            element.tag = "s"
    has_raised = False
    for element in select_rare(root, document, *_STYLED) + classes.select("footnote-ref"):
        style = element.attr("style") or ""
        if element.tag == "a" and _is_on_the_line(element):
            element.wrap(Element("sup"))
            has_raised = True
        elif element.tag == "span" and (position := _POSITION.search(style)) and _is_on_the_line(element):
            element.tag = position[1]
            has_raised = True
        elif element.tag == "span" and "line-through" in style:
            element.tag = "s"
    return has_raised


def _is_on_the_line(element: Element) -> bool:
    return not (element.closest("sup, sub") or element.select_one("sup, sub"))
