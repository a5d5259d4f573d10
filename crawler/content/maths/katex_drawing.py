"""MathML read back from what KaTeX drew, for pages that leave out the copy for screen readers.

KaTeX piles the parts of a fraction or a script in a `vlist`, from the bottom up.
"""

from turbohtml import Element, Text

from crawler.content.nodes import child_elements

_DEEPEST = 100
_FONTS = {"mathbf": "bold", "mathbb": "double-struck", "mathcal": "script", "mathfrak": "fraktur"}


def mathml_of(drawing: Element) -> Element:
    return Element("math", None, [_read(drawing, 0)])


def _read(box: Element, depth: int) -> Element:
    children = child_elements(box)
    if not children or depth > _DEEPEST:
        is_text = box.parent is not None and box.parent.matches(".text")
        font = next((font for name, font in _FONTS.items() if box.has_class(name)), "")
        return Element("mtext" if is_text else "mi", {"mathvariant": font}, [Text(box.text)])
    if box.has_class("mtable"):
        columns = [_pile(column, depth) for column in children if column.select_one(".vlist")]
        rows = zip(*columns, strict=False)
        if len(set(map(len, columns))) == 1:
            return Element("mtable", None, [Element("mtr", None, row) for row in rows])
    if box.matches(
        ".msupsub, .mfrac, .sqrt, .op-limits, .accent, .overline, .katex-accent, .katex-overline"
    ) and (pile := _pile(box, depth)):
        return _arrange(box, pile, depth)
    return Element("mrow", None, [_read(child, depth + 1) for child in children])


def _pile(box: Element, depth: int) -> list[Element]:
    """The levels of a box that show something."""
    levels = box.select(":scope > .vlist-t > .vlist-r:first-child > .vlist > span")
    return [_read(level, depth + 1) for level in levels if level.text.strip("\u200b")]


def _arrange(box: Element, pile: list[Element], depth: int) -> Element:
    reaches_below = bool(box.select_one(":scope > .vlist-t2"))
    if box.has_class("msupsub"):
        tag = "msubsup" if len(pile) > 1 else "msub" if reaches_below else "msup"
        return Element(tag, None, [Element("none"), *pile])
    if box.has_class("mfrac"):
        has_bar = box.select_one(":scope > * > * > * > * > .frac-line")
        return Element("mfrac", {"linethickness": "1" if has_bar else "0"}, reversed(pile))
    if box.has_class("sqrt"):
        index = box.select_one(":scope > :is(.root, .katex-root)")
        return (
            Element("mroot", None, [*pile, _read(index, depth + 1)])
            if index
            else Element("msqrt", None, pile)
        )
    if box.has_class("op-limits") and len(pile) > 1:
        if len(pile) > 2:
            return Element("munderover", None, [pile[1], pile[0], pile[2]])
        is_under = box.select_one(":scope > * > * > * > :first-child > .mtight")
        return Element("munder", None, reversed(pile)) if is_under else Element("mover", None, pile)
    if len(pile) == 1:  # a line or an arrow, which is drawn and has no text
        pile.append(Element("mo", None, [Text("¯" if box.matches(".overline, .katex-overline") else "→")]))
    return Element("mover", None, pile)
