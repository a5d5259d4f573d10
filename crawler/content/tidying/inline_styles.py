"""Text that a style raises, lowers or strikes out. It gets the tag that says so."""

import re

from turbohtml import Element

_STYLED = (
    "span[style*=vertical-align], a[role=doc-noteref], a.footnote-ref,"
    "span[style*=line-through], span.line-through, span.strikethrough"
)
_POSITION = re.compile(r"vertical-align\s*:\s*(sup|sub)")


def tidy(root: Element) -> bool:
    """Retag such text, and say whether there may now be a <sup> or a <sub> that the page lacked.

    Google Docs raises text with a style, pandoc leaves a note's mark to a style sheet, and shops strike out
    old prices with a class.
    """
    has_raised = False
    for element in root.select(_STYLED):
        style = element.attr("style") or ""
        position = _POSITION.search(style)
        if element.tag == "span" and not position:
            if "line-through" in style or element.matches(".line-through, .strikethrough"):
                element.tag = "s"
        elif not (element.closest("sup, sub") or element.select_one("sup, sub")):
            has_raised = True
            if element.tag == "a":
                element.wrap(Element("sup"))
            elif position:
                element.tag = position[1]
    return has_raised
