"""The whole body as plain text."""

import copy

from turbohtml import Element, Text

from crawler.content.nodes import has_words, is_visible, tagged
from crawler.content.tidying import block_cells
from crawler.formats.source import PageSource

_INLINE = (
    f":not({block_cells.BLOCKS}, address, article, aside, br, details, footer, header, main, menu, nav, pre,"
    " summary, table, thead, tbody, tfoot, tr, td, th)"
)
"""These mean nothing in plain text, and the writer would run together the blocks that one of them holds."""
_OPENERS = "p, div, h1, h2, h3, h4, h5, h6, article, section, header, figure, br"
_MOST_OPENERS = 12


def text(source: PageSource) -> str:
    if own := source.verbatim("text"):
        return own
    body = copy.copy(source.body)
    if body.select_one(block_cells.BREAK):  # aligned columns have no room for a cell's paragraphs
        for table in body.select(f"table:has({block_cells.BREAK})"):
            block_cells.as_list(table)
    if source.document.tree.select_one("q") or source.document.tree.select_one("input[disabled]"):
        _write_drawn_marks(body)
    body.strip_tags(_INLINE)
    for item in tagged(body, "li"):
        _start_beside_bullet(item)
    return body.to_text()


def _start_beside_bullet(item: Element) -> None:
    """The writer would leave a bullet alone on its line if the item opens with a block or has no text."""
    if not has_words(item):
        if item.parent and item.parent.matches("ul"):  # in a numbered list it holds a place
            item.extract()
        return
    for _ in range(_MOST_OPENERS):
        first = next(filter(is_visible, item))
        if not (isinstance(first, Element) and first.matches(_OPENERS)):
            return
        if has_words(first) and isinstance(next(filter(is_visible, first.next_siblings), None), Text):
            first.insert_after(Element("br"))
        first.unwrap()


def _write_drawn_marks(body: Element) -> None:
    """The browser draws quotation marks and the boxes of tasks. Only the Markdown writer does so too."""
    for element in body.select("q, li > input[type=checkbox][disabled]"):
        if element.tag == "q":
            element.insert(0, Text('"'))
            element.append(Text('"'))
        else:
            element.replace_with(Text("[x] " if "checked" in element.attrs else "[ ] "))
