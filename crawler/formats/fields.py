"""Values picked from a page by CSS selectors: the `fields` and `rows` options."""

import copy

from turbohtml import Element, Text

from crawler.content.document import UNSEEN, Document
from crawler.content.maths import exponents, formulas
from crawler.content.nodes import ClassNames
from crawler.content.tidying import inline_styles, word_gaps
from crawler.errors import CrawlerError
from crawler.formats.source import PageSource
from crawler.limits import MIB
from crawler.model.options.content import FieldRule, parse_field

Values = dict[str, str | None]

_MOST_CHARACTERS = 32 * MIB
"""Rows may lie inside each other, so their values can come to far more than the page."""
_CHARACTERS_A_VALUE = 50
"""What a value counts for beside its text, so that very many empty ones reach the limit too."""
_URL_ATTRIBUTES = frozenset({"href", "src", "action", "poster", "data-href", "data-src"})
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, dd, details, div, dl, dt, fieldset, "
    "figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, nav, ol, "
    "option, p, pre, section, summary, table, td, th, tr, ul"
)


def fields(source: PageSource) -> Values | list[Values]:
    """The page's values, or with `rows` those of each row."""
    document, options = source.document, source.options
    rules = [parse_field(field) for field in options.fields]
    rows: list[Values] = []
    size = 0
    for row in document.tree.select(options.rows or ":root"):
        values: Values = {}
        for rule in rules:
            values[rule.name] = value = _value(rule, row, document)
            size += _CHARACTERS_A_VALUE + len(rule.name) + len(value or "")
            if size > _MOST_CHARACTERS:
                raise CrawlerError(f"its `fields` come to over {_MOST_CHARACTERS // MIB} MiB: select less")
        rows.append(values)
    return rows if options.rows else rows[0]


def _value(rule: FieldRule, row: Element, document: Document) -> str | None:
    element = row.select_one(rule.selector)
    if element is None and row.matches(rule.selector):
        element = row
    if element is None:
        return None
    if rule.attribute is None:
        return _text(element, document)
    value = element.attr(rule.attribute)
    if value is None:
        return None
    if rule.attribute.lower() in _URL_ATTRIBUTES and value.strip():
        return document.resolve(value) or value.strip()  # mailto: and the like stay as they are
    return value.strip()


def _text(element: Element, document: Document) -> str:
    """What a reader sees in an element, on one line. Blocks do not run together, nor does 10² become 102."""
    if element.select_one("*"):
        element = copy.copy(element)
        classes = ClassNames(element)
        formulas.from_elements(element)
        formulas.from_classes(element, classes)
        element.remove(UNSEEN)
        inline_styles.tidy(element, document, classes)
        exponents.tidy(element, document)
        word_gaps.tidy(element, document)
        for block in element.select(_BLOCKS):
            block.insert_before(Text(" "))
            block.insert_after(Text(" "))
    return " ".join(element.text.split())
