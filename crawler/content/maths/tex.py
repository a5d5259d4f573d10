"""How a formula stands in a readable tree, and how it is written: as TeX between dollars, on one line."""

import re

from turbohtml import Element, Text

TAG = "tex-math"
_COMMENT = re.compile(r"(\\.)|%[^\n]*\n", re.DOTALL)
_INNER_MATHS = re.compile(r"(\\.)|\$((?:[^$\\]|\\.)*)\$|\$")
_LIKE_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|\](?=\()")


def formula(tex: str, *, display: bool) -> Element:
    """The element for a formula. One that is displayed is a paragraph of its own."""
    tex = " ".join(_COMMENT.sub(lambda match: match[1] or "", tex).split())
    if not tex:
        return Element("span")
    if (len(tex) - len(tex.rstrip("\\"))) % 2:  # it ended in "\ ", and would now escape the dollar
        tex += " {}"
    tex = _INNER_MATHS.sub(_without_dollars, tex)
    if display:
        return Element("p", None, [Element(TAG, None, [Text(f"$${tex}$$")])])
    return Element(TAG, None, [Text(f"${tex}$")])


def _without_dollars(match: re.Match[str]) -> str:
    r"""A dollar inside, as in `\text{if $x$}`, would end the formula early."""
    return match[1] or (rf"\({match[2]}\)" if match[2] is not None else r"\$")


def as_markdown(element: Element, _escaped: str) -> str:
    """A formula, unescaped. A reader that knows no maths must find no tag, link or code span in it.

    TeX ignores the spaces that are added to that end, and a backtick is its opening quote.
    """
    tex = element.text.replace("\\`", "\\grave ").replace("`", "\N{LEFT SINGLE QUOTATION MARK}")
    return _LIKE_MARKUP.sub(r"\g<0> ", tex)
