"""The whole body as plain text."""

import copy

from crawler.content import block_cells
from crawler.formats.source import PageSource


def text(source: PageSource) -> str:
    if own := source.verbatim("text"):
        return own
    body = source.body
    if body.select_one(block_cells.BREAK):  # aligned columns have no room for a cell's paragraphs
        body = copy.copy(body)
        for table in body.select(f"table:has({block_cells.BREAK})"):
            block_cells.as_list(table)
    return body.to_text()
