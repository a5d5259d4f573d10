"""A private copy of a page that holds only what a reader sees, ready to be written as text."""

import copy
from collections.abc import Sequence

from turbohtml import Element

from crawler.content import headings
from crawler.content.document import UNSEEN, Document, body_of, stop_echoes
from crawler.content.maths import exponents, formulas, raw_tex
from crawler.content.nodes import ClassNames, by_tag, tagged
from crawler.content.tidying import (
    admonitions,
    code_blocks,
    grids,
    hidden,
    icons,
    inline_styles,
    lists,
    spacing,
    tables,
    tabs,
    word_gaps,
)
from crawler.content.tidying.layout import PageStyles

# Their text is a fallback or a list of choices, and runs together when written out.
_NOT_PROSE = (*UNSEEN.split(", "), "iframe", "select", "audio", "video", "rp")
_REPEATED = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
"""The elements, beside <a>, that the parser opens again in each paragraph until they are closed."""


def readable(document: Document, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Element:
    """The page's body, narrowed by CSS selectors and tidied."""
    return tidy(narrowed(document, include, exclude), document)


def narrowed(document: Document, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Element:
    """A copy of the page's body, narrowed by CSS selectors and not yet tidied."""
    return _narrow(document, include, exclude) if include or exclude else body_of(document)


def tidy(body: Element, document: Document) -> Element:
    """Rewrite a copy of a part of the page, in place, so that the writers of text get it right."""
    return tidy_words(tidy_blocks(body, document), document)


def tidy_blocks(body: Element, document: Document) -> Element:
    """The first half of `tidy`, which settles what blocks there are and what is in each.

    The order matters. Formulas are read while their scripts and hidden MathML are there, and tabs get their
    labels before hidden things go. Code becomes <pre> before the rules that spare code, and a table is
    judged once its cells are final.
    """
    has = document.tree.select_one  # the parsed page has an index of its tags, which a copy lacks
    repeated, not_prose, drawings, maths = by_tag(body, _REPEATED, _NOT_PROSE, ("svg",), formulas.TAGS)
    stop_echoes(repeated, len(document.html))
    if maths or has(formulas.SCRIPT):
        formulas.from_elements(body)
    if has("td") and has("svg"):
        icons.name_in_cells(body)
    for drawing in drawings:
        icons.remove_drawing(drawing)
    for element in not_prose:
        element.extract()
    classes = ClassNames(body)
    formulas.from_classes(body, classes)
    icons.replace_words(classes)
    roles = {element.attr("role") for element in body.select("[role]")}
    if "tab" in roles or any(map(has, tabs.SIGNS)):
        tabs.tidy(body)
    hidden.tidy(body)
    headings.tidy(body, document, classes, roles)
    text = body.text
    raw_tex.read_boxes(classes)
    code_blocks.tidy(body, document, classes)
    raw_tex.tidy(body, document, classes, text)
    if inline_styles.tidy(body, document, classes) or has("sup") or has("sub"):
        exponents.tidy(body, document)
    spacing.tidy_breaks(body)
    if has("ol"):
        lists.tidy(body, PageStyles(document))
    if has("input[type=checkbox][disabled]"):
        lists.tidy_tasks(body)
    if grids.tidy(body, document, classes, roles) or has("table"):
        for table in tagged(body, "table"):
            tables.tidy(table)
    admonitions.tidy(body, classes)
    return body


def tidy_words(body: Element, document: Document) -> Element:
    """The second half of `tidy`, which mends the spaces in lines. It can wait until a page is cut down."""
    word_gaps.tidy(body, document)
    return body


def includes_nothing(document: Document, include: Sequence[str]) -> bool:
    """Whether these selectors miss all that a reader could see."""
    return not any(
        part.closest("body") or part.tag == "html" for part in document.tree.select(", ".join(include))
    )


def _narrow(document: Document, include: Sequence[str], exclude: Sequence[str]) -> Element:
    tree = copy.copy(document.tree)
    body = tree.select_one("body")
    # Both lists are matched before any edit, which would change what `h2 + p` or `:first-child` finds.
    wanted = dict.fromkeys(tree.select(", ".join(include) or "body"))
    for element in tree.select(", ".join(exclude)) if exclude else ():
        element.extract()
    if body is None or not body.parent or not tree.root:
        return Element("body")
    if body in wanted or tree.root in wanted:
        return body
    parts = [part for part in wanted if part.closest("body") and wanted.keys().isdisjoint(part.ancestors)]
    blocks = [part.wrap(Element("div")).extract() for part in parts]
    for part in parts:
        if part.tag in tables.PARTS:
            tables.as_blocks(part)
    body.clear()
    body.extend(blocks)
    return body
