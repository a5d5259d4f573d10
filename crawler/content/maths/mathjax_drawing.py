"""MathML read back from what MathJax 3 drew, for pages that leave out the copy for screen readers.

Both its SVG and its HTML name the MathML element behind each box, and the code point of each glyph.
Only the order of some parts differs.
"""

import re
import unicodedata

from turbohtml import Element, Text

from crawler.content.nodes import child_elements

_LEAVES = frozenset({"mi", "mn", "mo", "mtext", "ms", "mspace"})
_GROUPS = frozenset({
    "math", "mrow", "texatom", "mstyle", "mpadded", "menclose", "mphantom", "mfrac", "msqrt", "mroot", "msup",
    "msub", "msubsup", "mover", "munder", "munderover", "mtable", "mtr", "mlabeledtr", "mtd",
})  # fmt: skip
_GLYPH = re.compile(r"(?:^|mjx-c)([0-9A-F]{2,5})\b")
_HEIGHT = re.compile(r"translate\([-\d.]+[, ]\s*(-?\d{1,9})")
_DEEPEST = 100


def mathml_of(container: Element) -> Element:
    return Element("math", None, _parts(container, 0))


def _parts(box: Element, depth: int) -> list[Element]:
    """The MathML elements inside a box, looking through those that are there for layout."""
    parts: list[Element] = []
    for child in child_elements(box) if depth < _DEEPEST else ():
        name = (child.attr("data-mml-node") or child.tag.removeprefix("mjx-")).lower()
        if name in _LEAVES:
            parts.append(Element(name, {"transform": child.attr("transform")}, [Text(_glyphs(child))]))
        elif name in _GROUPS:
            parts.append(_group(name, child, _parts(child, depth + 1)))
        else:
            parts += _parts(child, depth + 1)
    return parts


def _glyphs(leaf: Element) -> str:
    if leaf.text.strip():
        return leaf.text
    names = [glyph.attr("data-c") or glyph.attr("class") or "" for glyph in leaf.select("*")]
    codes = [int(match[1], 16) for name in names if (match := _GLYPH.search(name))]
    return "".join(_plain(chr(code)) for code in codes if not 0xD800 <= code <= 0xDFFF)


def _plain(letter: str) -> str:
    """A variable is drawn with an italic letter of its own, but TeX makes it italic by itself."""
    is_italic = "ITALIC" in unicodedata.name(letter, "") or letter == "\N{PLANCK CONSTANT}"
    return unicodedata.normalize("NFKC", letter) if is_italic else letter


def _group(name: str, box: Element, parts: list[Element]) -> Element:
    is_svg = box.tag == "g"
    if name in ("msqrt", "mroot"):
        parts = [part for part in parts if part.text != "√"]
    if name == "mroot" and len(parts) > 1:
        index = parts.pop(-1 if is_svg else 0)
        parts = [Element("mrow", None, parts), index]
    elif name in ("msubsup", "munderover") and len(parts) == 3:
        parts[1:] = sorted(parts[1:], key=_height) if is_svg else reversed(parts[1:])
    elif name == "munderover" and len(parts) == 2:  # what is over it, then a <munder>
        parts = [*child_elements(parts[1]), parts[0]]
    elif name == "mover" and box.select_one(":scope > mjx-over"):
        parts.reverse()
    has_no_bar = name == "mfrac" and not box.select_one(":scope > rect, :scope > * > * > * > mjx-line")
    return Element(
        name, {"transform": box.attr("transform"), "linethickness": "0" if has_no_bar else "1"}, parts
    )


def _height(part: Element) -> int:
    match = _HEIGHT.search(part.attr("transform") or "")
    return int(match[1]) if match else 0
