"""Finding TeX that stands in a page's text between delimiters, for a script to draw later."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import cast

from turbohtml import Element, Node, Text

from crawler.content.document import Document
from crawler.content.maths import tex
from crawler.content.nodes import ClassNames

_BOXES = ("math", "arithmatex", "math-container", "math-tex", "js-inline-math", "js-display-math")
"""The classes of elements that are there to hold TeX."""
_LITERAL = f"pre, code, kbd, samp, tt, textarea, {tex.TAG}"
_LINE_BREAK = "\0"  # stands for a <br>; the parser leaves none in a page's text
# No formula runs past another opening of its kind, so that unclosed ones take linear time.
_FORMULA = re.compile(
    r"""\\[\\$]
    | \$\$ (?P<dollars> (?: [^$\\] | \\. | \$(?!\$) )++ ) \$\$
    | \\\[ (?P<brackets> (?: [^\\] | \\[^][] )++ ) \\\]
    | \\\( (?P<parentheses> (?: [^\\] | \\[^()] )++ ) \\\)
    | (?P<environment> \\begin\{ (?P<name> [a-zA-Z]{1,20}\*? ) \}
        (?: (?! \\(?:begin|end)\{(?P=name)\} ) . ){0,5000}+ \\end\{(?P=name)\} )
    | \$ (?P<dollar> (?: [^$\\] | \\. )++ ) \$ (?!\d)""",
    re.VERBOSE | re.DOTALL,
)
_OPENING = re.compile(r"\\[(\[]|\\begin\{")
_CLOSING_DOLLAR = re.compile(r"\$(?!\d)")
_LIKE_TEX = re.compile(r"\\[a-zA-Z]{2}|[_^][{\\]|\w\^\w|\b[a-zA-Z]_\w\b")
_BETWEEN_PRICES = re.compile(r"\s[^\W\d]{2,}\s|^\d.*[-–/(]$|^[-–/]\d+$")
"""Words, or the dash of a range: what stands between the signs in "5$ or 6$" and "$5-$ 6"."""
_ONE_DOLLAR_SET_UP = re.compile(r"""\$["']\s*,\s*(?:right["']?\s*:\s*)?["']\$["']""")


def tidy(root: Element, document: Document, classes: ClassNames, text: str) -> None:
    """Make formulas of delimited TeX. `text` is the root's, by which most pages are passed over."""
    has_opening = "\\" in text and bool(_OPENING.search(text))
    first_dollar = text.find("$")
    if not has_opening and (first_dollar < 0 or not _CLOSING_DOLLAR.search(text, first_dollar + 1)):
        return
    boxes = set(classes.select(*_BOXES))
    is_drawn = any(name in document.html for name in ("MathJax", "mathjax", "katex"))
    if not (is_drawn or boxes):  # then single dollars mark nothing
        is_delimited = has_opening or ("$$" in text and "\\" in text)
        if not (is_delimited and _LIKE_TEX.search(text)):
            return
    trusted = {"dollars", "brackets", "parentheses", "environment"} if is_drawn else set()
    if is_drawn and _ONE_DOLLAR_SET_UP.search(document.html):
        trusted.add("dollar")
    holders = root.xpath("descendant::text()[contains(., '$') or contains(., '\\')]/..")
    for holder in cast(list[Element], holders):
        if not holder.closest(_LITERAL):
            kinds = set(_FORMULA.groupindex) if holder in boxes else trusted
            for is_text, run in groupby(list(holder.children), _is_text):
                if is_text:
                    _read_run(list(run), kinds, guess=is_drawn)


def read_boxes(classes: ClassNames) -> None:
    """A box may hold its TeX with no delimiters, as Pandoc's do, or be a <pre> that is not code."""
    for box in classes.select(*_BOXES):
        if not box.select_one("*"):
            _read_box(box)


def _read_box(box: Element) -> None:
    source = box.text.strip()
    if source.startswith(("$", "\\(", "\\[", "\\begin")):
        box.tag = {"pre": "div", "code": "span"}.get(box.tag, box.tag)
    elif _LIKE_TEX.search(source) and not _FORMULA.search(source) and not box.closest("pre"):
        box.text = ""
        box.append(tex.formula(source, display=box.matches("div, .display, .math-display")))
        box.tag = "span" if box.tag == "code" else box.tag


def _is_text(node: Node) -> bool:
    return isinstance(node, Text) or (isinstance(node, Element) and node.tag == "br")


def _read_run(run: list[Node], trusted: set[str], *, guess: bool) -> None:
    text = "".join(node.data if isinstance(node, Text) else _LINE_BREAK for node in run)
    nodes: list[Node] = []
    done = position = 0
    while match := _FORMULA.search(text, position):
        kind = match.lastgroup
        if kind and _is_formula(kind, match[kind], trusted, guess=guess):
            nodes += _plain(text[done : match.start()])
            source = match[kind].replace(_LINE_BREAK, "\n")
            nodes.append(tex.formula(source, display=kind not in ("dollar", "parentheses")))
            done = position = match.end()
        else:  # the second dollar of a price may open a formula
            position = match.end() - 1 if kind == "dollar" else match.end()
    if nodes:
        run[0].insert_before(*nodes, *_plain(text[done:]))
        for node in run:
            node.extract()


def _is_formula(kind: str, source: str, trusted: set[str], *, guess: bool) -> bool:
    """Delimiters that the page is not known to use need TeX inside. Single dollars may be prices."""
    if kind != "dollar":
        return kind in trusted or bool(_LIKE_TEX.search(source))
    if source[0].isspace() != source[-1].isspace():
        return False
    if _LIKE_TEX.search(source) or (len(source) == 1 and source.isalpha()):
        return guess or kind in trusted
    return kind in trusted and any(map(str.isalnum, source)) and not _BETWEEN_PRICES.search(source)


def _plain(text: str) -> Iterator[Node]:
    for index, line in enumerate(text.split(_LINE_BREAK)):
        if index:
            yield Element("br")
        yield Text(line)
