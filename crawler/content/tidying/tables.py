"""Making tables fit a text format, in which every row is one line with the same number of cells."""

import re

from turbohtml import Element, Text

from crawler.content.tidying import block_cells

PARTS = frozenset({"caption", "thead", "tbody", "tfoot", "tr", "td", "th"})
_SECOND_CELL = ":is(td, th) + :is(td, th)"
_SPAN = re.compile(r"\s*\+?([0-9]{1,5})")
_MOST_PADDING = 10
"""Empty cells that may be added for each real one. A sparser table is written as blocks."""


def as_blocks(part: Element) -> None:
    """Turn a table, or a part of one, into plain blocks."""
    for child in _children(part):
        as_blocks(child)
    part.tag = "div"


def tidy(table: Element) -> None:
    """Make a table a plain grid, a list of rows if it holds code or tables, or blocks if it is for layout."""
    if table.tag != "table":  # it was only a wrapper in a cell of another
        return
    if table.select_one("table") and _has_header_row(table):
        for wrapper in table.select(f"table:not(:has({_SECOND_CELL}))"):
            as_blocks(wrapper)
    if _is_layout(table) or not _square(table):
        _join_short_rows(table)
        as_blocks(table)
        return
    for caption in table.select(":scope > caption"):
        caption.tag = "p"  # the plain-text writer skips captions
        table.insert_before(caption)
    if table.select_one("pre, table"):
        block_cells.as_list(table)
    else:
        block_cells.flatten(table)


def _is_layout(table: Element) -> bool:
    if table.attr("role") == "presentation" or table.select_one("h1"):
        return True
    if inner_tables := table.select("table"):
        return not (_has_header_row(table) and all(inner.select_one("th") for inner in inner_tables))
    if table.select_one("th") and table.select_one("td"):
        return False
    if table.select_one("pre, h2, h3, h4, h5, h6, blockquote"):
        return True
    if _holds_one_text(table):
        return True
    is_grid = table.select_one("tr + tr, thead") and table.select_one(_SECOND_CELL)
    return not is_grid and bool(table.select_one("p ~ p, ul, ol"))


def _has_header_row(table: Element) -> bool:
    rows = block_cells.rows_of(table)
    return len(rows) > 1 and sum(cell.tag == "th" for cell in _children(rows[0])) > 1


def _holds_one_text(table: Element) -> bool:
    """Whether a table is one row of text beside an icon or a spacer, as notes and banners are."""
    if table.select_one("tr + tr, thead, th"):
        return False
    return sum(bool(cell.text.strip()) for cell in table.select("td")) == 1


def _join_short_rows(table: Element) -> None:
    """A row whose cells are one line each stays one line."""
    for row in block_cells.rows_of(table):
        if not row.select_one(f"{block_cells.BLOCKS}, pre, table, br"):
            for cell in _children(row):
                cell.tag = "span"
                cell.append(Text(" "))


def _children(part: Element) -> list[Element]:
    return [child for child in part.children if isinstance(child, Element) and child.tag in PARTS]


def _span(cell: Element, name: str) -> int:
    match = _SPAN.match(cell.attr(name) or "")
    return max(int(match[1]), 1) if match else 1


def _square(table: Element) -> bool:
    """Fill the places that spans cover and short rows lack, unless that takes too many cells."""
    rows = {row: _children(row) for row in block_cells.rows_of(table)}
    if len(set(map(len, rows.values()))) <= 1 and not table.select_one("[colspan], [rowspan]"):
        return True
    starts = _starts(rows)
    used = sorted(set(starts.values()))  # a column in which no cell starts would only be padding
    if len(used) * len(rows) > _MOST_PADDING * len(starts) or not starts:
        return False
    places = {column: place for place, column in enumerate(used)}
    for row, cells in rows.items():
        filled = 0
        for cell in cells:
            for _ in range(filled, place := places[starts[cell]]):
                cell.insert_before(Element("td"))
            filled = place + 1
            cell.attrs.pop("colspan", None)
            cell.attrs.pop("rowspan", None)
        row.extend(Element("td") for _ in range(filled, len(used)))
    return True


def _starts(rows: dict[Element, list[Element]]) -> dict[Element, int]:
    """The column in which each cell starts, or nothing if its spans are out of all proportion."""
    starts: dict[Element, int] = {}
    covered: dict[int, tuple[int, int]] = {}  # from a column: the next free row, and the next free column
    steps, group = _MOST_PADDING * sum(map(len, rows.values())), None
    for number, (row, cells) in enumerate(rows.items()):
        if row.parent != group:  # a span ends with its <thead> or <tbody>
            covered, group = {}, row.parent
        column = 0
        for cell in cells:
            while column in covered and covered[column][0] > number:
                column, steps = covered[column][1], steps - 1
            if steps < 0:
                return {}
            starts[cell] = column
            covered[column] = number + _span(cell, "rowspan"), column + _span(cell, "colspan")
            column = covered[column][1]
    return starts
