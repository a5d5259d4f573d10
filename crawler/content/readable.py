"""A private copy of a page that holds only what a reader sees, ready to be written as text."""

import copy
import re
from collections.abc import Sequence
from typing import cast

from turbohtml import Element, Node, Text

from crawler.content import headings, tables
from crawler.content.document import Document

UNSEEN = "script, style, noframes, noembed, title, datalist, annotation, annotation-xml, desc, metadata"
# Their text is a fallback or a list of choices, and runs together when written out.
_NOT_PROSE = f"{UNSEEN}, iframe, svg, select, audio, video, rp"
_LANGUAGE = re.compile(r"(?<!\S)(?:language-|lang-|highlight-(?:source-)?|brush:\s*)([\w+#.-]{1,30})")
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "wrapper", "container"})


def body_of(document: Document) -> Element:
    """A copy of <body>, which is empty for a frameset."""
    body = document.tree.select_one("body")
    return copy.copy(body) if body else Element("body")


def readable(document: Document, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Element:
    """The page's body, narrowed by CSS selectors."""
    body = _narrow(document, include, exclude) if include or exclude else body_of(document)
    return tidy(body, document)


def tidy(body: Element, document: Document) -> Element:
    """Rewrite a copy of a part of the page, in place, so that the writers of text get it right."""
    body.remove(_NOT_PROSE)
    headings.tidy(body, document)
    for table in body.select("table"):
        tables.tidy(table)
    for pre in body.select("pre:not(pre pre)"):
        _tidy_code(pre)
    _tidy_spacing(body)
    return body


def _tidy_spacing(body: Element) -> None:
    """Spacers such as `&nbsp;` and `<br><br>` become the plain space or paragraph break that they mean."""
    holders = body.xpath(".//text()[contains(., '\xa0')]/..") if "\xa0" in body.text else []
    for parent in cast(list[Element], holders):
        if not parent.closest("pre"):
            for text in parent.children:
                if isinstance(text, Text):
                    text.data = text.data.replace("\xa0", " ")
    for line_break in reversed(body.select("br")):
        before = next(filter(_is_visible, line_break.previous_siblings), None)
        if before is None or (isinstance(before, Element) and before.tag in ("br", "p", "div")):
            line_break.tag = "p"


def _is_visible(node: Node) -> bool:
    return isinstance(node, Element) or (isinstance(node, Text) and bool(node.data.strip()))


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


def _tidy_code(pre: Element) -> None:
    """Make line breaks literal, and name the language where the Markdown writer looks for it."""
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in pre.select("div"):
        if not line.select_one("div") and not line.text.endswith("\n"):
            line.append(Text("\n"))
    if (wrapper := pre.parent) and wrapper.matches("code") and isinstance(wrapper, Element):
        wrapper.tag = "div"  # or the block would be written as one line of inline code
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
