"""The whole body as plain text."""

import copy

from turbohtml import Element, Text

from crawler.content.tidying import block_cells
from crawler.formats.source import PageSource

_INLINE = (
    f":not({block_cells.BLOCKS}, address, article, aside, br, details, footer, header, main, menu, nav, pre,"
    " summary, table, thead, tbody, tfoot, tr, td, th)"
)
"""These mean nothing in plain text, and the writer would run together the blocks that one of them holds."""


def text(source: PageSource) -> str:
    if own := source.verbatim("text"):
        return own
    body = copy.copy(source.body)
    if body.select_one(block_cells.BREAK):  # aligned columns have no room for a cell's paragraphs
        for table in body.select(f"table:has({block_cells.BREAK})"):
            block_cells.as_list(table)
    if source.document.tree.select_one("q") or source.document.tree.select_one("input[disabled]"):
        _write_drawn_marks(body)
    return body.strip_tags(_INLINE).to_text()


def _write_drawn_marks(body: Element) -> None:
    """The browser draws quotation marks and the boxes of tasks. Only the Markdown writer does so too."""
    for element in body.select("q, li > input[type=checkbox][disabled]"):
        if element.tag == "q":
            element.insert(0, Text('"'))
            element.append(Text('"'))
        else:
            element.replace_with(Text("[x] " if "checked" in element.attrs else "[ ] "))
