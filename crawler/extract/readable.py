"""A private copy of a page that holds only what a reader sees, ready to be written as text."""

import copy
import re
from collections.abc import Sequence

from turbohtml import Element, Text

from crawler.extract.document import Document

UNSEEN = "script, style, noframes, noembed, title, datalist, annotation, annotation-xml, desc, metadata"
# Their text is a fallback or a list of choices, and runs together when written out.
_NOT_PROSE = f"{UNSEEN}, iframe, svg, select, audio, video, rp"
# A row of a text table is one line, so a table with any of these is laid out as blocks.
_BLOCKS_IN_CELLS = "table, pre, xmp, listing, plaintext, h1, h2, h3, h4, h5, h6, blockquote"
_TABLE_PARTS = frozenset({"caption", "thead", "tbody", "tfoot", "tr", "td", "th"})
_LANGUAGE = re.compile(r"(?<!\S)(?:language-|lang-|highlight-(?:source-)?|brush:\s*)([\w+#.-]{1,30})")
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "wrapper", "container"})


def body_of(document: Document) -> Element:
    """A copy of <body>, which is empty for a frameset."""
    body = document.tree.select_one("body")
    return copy.copy(body) if body else Element("body")


def readable(document: Document, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Element:
    """The page's body, narrowed by CSS selectors."""
    body = _narrow(document, include, exclude) if include or exclude else body_of(document)
    body.remove(_NOT_PROSE)
    _flatten_layout_tables(body)
    for pre in body.select("pre"):
        _tidy_code(pre)
    return body


def _narrow(document: Document, include: Sequence[str], exclude: Sequence[str]) -> Element:
    tree = copy.copy(document.tree)
    # Both lists are matched before any edit, which would change what `h2 + p` or `:first-child` finds.
    wanted = tree.select(", ".join(include) or "body")
    for element in tree.select(", ".join(exclude)) if exclude else ():
        element.clear()
        element.tag = "script"  # goes with the other scripts, even when it is itself wanted
    tree.remove("head")
    body, taken = Element("body"), set(wanted)
    outermost = [part for part in wanted if part.closest("html") and taken.isdisjoint(part.ancestors)]
    for part in outermost:
        if part.tag in _TABLE_PARTS:
            _as_blocks(part)
        body.append(Element("div", children=[copy.copy(part)]))
    return body


def _as_blocks(part: Element) -> None:
    for child in part.children:
        if isinstance(child, Element) and child.tag in _TABLE_PARTS:
            _as_blocks(child)
    part.tag = "div"


def _flatten_layout_tables(body: Element) -> None:
    for table in body.select("table"):
        if table.attr("role") == "presentation" or table.select_one(_BLOCKS_IN_CELLS):
            _as_blocks(table)
        elif caption := table.select_one("caption"):
            caption.tag = "p"  # the plain-text writer skips captions
            table.insert_before(caption)


def _tidy_code(pre: Element) -> None:
    """Make line breaks literal, and name the language where the Markdown writer looks for it."""
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in pre.select("div"):
        if not line.select_one("div") and not line.text.endswith("\n"):
            line.append(Text("\n"))
    code = pre.select_one("code")
    language = _language(code) or _language(pre) or _language(pre.parent)
    language = language or _language(pre.parent and pre.parent.parent)
    for element in filter(None, (pre, code)):
        element.attrs["class"] = f"language-{language}" if language else ""


def _language(element: object) -> str | None:
    if not isinstance(element, Element):
        return None
    named = element.attr("data-language") or element.attr("data-lang")
    match = _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or "")
    return match[1] if match and match[1] not in _NO_LANGUAGE else None
