"""Finding formulas that have an element of their own: MathML, KaTeX, MathJax, and pictures of TeX."""

import re
from itertools import chain, islice, pairwise

from turbohtml import Element, Node, Text

from crawler.content.maths import katex_drawing, mathjax_drawing, mathml, tex
from crawler.content.nodes import ClassNames, class_of, first_element

SCRIPT = "script[type^='math/tex']"
TAGS = ("math", "mjx-container", tex.TAG)
_DRAWINGS = ".katex, mjx-container, .mwe-math-element, .MathJax, .MathJax_CHTML, .MathJax_SVG"
"""Each holds one formula, often twice: once for the eye and once for screen readers."""
_DISPLAYS = (
    ".katex-display, mjx-container[display=true], mjx-container[display=block], div.math, .math.display,"
    ".math-display, .formulaDsp, .MathJax_Display, .MJXc-display, .MathJax_SVG_Display,"
    ".mwe-math-fallback-image-display, .ql-img-displayed-equation"
)
_PICTURES = (
    "latex", "tex", "formulaInl", "formulaDsp", "equation_image", "mwe-math-fallback-image-inline",
    "mwe-math-fallback-image-display", "ql-img-inline-formula", "ql-img-displayed-equation", "math",
)  # fmt: skip
"""The classes of a picture whose `alt` is its TeX, or of the box around one."""
_MOST_PARTS = 8
_DELIMITED = re.compile(r"\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]", re.DOTALL)
_STYLED = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_CDATA = re.compile(r"%\s*<!\[CDATA\[|%\s*\]\]>")


def from_elements(root: Element) -> None:
    """Replace each SCRIPT and the TAGS with TeX. This comes first, while hidden MathML is there."""
    found = root.select(", ".join([SCRIPT, *TAGS]))
    for element in found:
        if element.tag == tex.TAG:  # the page's own, which is not to be written unescaped as it stands
            element.tag = "span"
        elif element.tag == "script":
            _from_script(element)
    for element in found:
        if element.tag == "math" and root in element.ancestors:
            _replace(element, mathml.tex_of(element), display=element.attr("display") == "block")
    for element in found:
        if element.tag == "mjx-container" and root in element.ancestors:
            _replace(element, mathml.tex_of(mathjax_drawing.mathml_of(element)))


def from_classes(root: Element, classes: ClassNames) -> None:
    """Replace the drawings and pictures that are left, which only their classes mark as formulas."""
    for element in classes.select("katex-html"):
        if root in element.ancestors:
            _replace(element, mathml.tex_of(katex_drawing.mathml_of(element)))
    for box in classes.select(*_PICTURES):
        pictures = [box] if box.tag == "img" else box.select("img") if box.has_class("math") else []
        if len(pictures) == 1 and (alt := pictures[0].attr("alt")) and len(box.text.strip()) < 12:
            _replace(pictures[0], alt)


def _from_script(script: Element) -> None:
    """MathJax 2 keeps the TeX in a script, and puts a preview and its drawing before that."""
    while (before := first_element(script.previous_siblings)) and _is_drawing_of_next(before):
        before.extract()
    display = "mode=display" in (script.attr("type") or "")
    script.replace_with(tex.formula(_CDATA.sub("", script.text), display=display))


def _is_drawing_of_next(element: Element) -> bool:
    return any(name.startswith(("mathjax", "mjxc-")) for name in class_of(element).split())


def _drawing_around(element: Element) -> Node:
    """The box that holds this formula and nothing else. A page may give such a class to its prose too."""
    for inner, box in islice(pairwise(chain([element], element.ancestors)), 3):
        others = list(islice(chain(inner.previous_siblings, inner.next_siblings), _MOST_PARTS))
        if len(others) == _MOST_PARTS or any(isinstance(node, Text) and node.data.strip() for node in others):
            break
        if box.matches(_DRAWINGS) and not box.select_one(f"{tex.TAG}, math ~ math"):
            return box
    return element


def _replace(element: Element, source: str, *, display: bool = False) -> None:
    source = source.strip()
    if delimited := _DELIMITED.fullmatch(source):
        source = delimited[delimited.lastindex or 0]
    if styled := _STYLED.fullmatch(source):  # MediaWiki wraps every formula in this
        source = styled[1]
    drawing = _drawing_around(element)
    display = display or bool(element.closest(_DISPLAYS))
    if drawing.parent:
        drawing.replace_with(tex.formula(source, display=display))
