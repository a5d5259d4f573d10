"""Markup that is not what it looks like: tables made of <div>, and tables or lists that are only layout."""

from turbohtml import Element, Text

from crawler.content.document import Document
from crawler.content.headings import HEADINGS
from crawler.content.nodes import ClassNames, Roles, child_elements, select_rare

_TABLE = "[role=table], [role=grid]"
_CELL_TAGS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}


def tidy(root: Element, document: Document, classes: ClassNames, roles: Roles) -> bool:
    """Give such markup the tags that it stands for, and say whether any of it may now be a table."""
    by_roles = root.select("div[role=table], div[role=grid]") if roles & {"table", "grid"} else []
    by_cells = classes.select("summary-table", "details-table")
    sections = select_rare(root, document, "ul > li > section")
    listings = dict.fromkeys(section.closest("ul") for section in sections)
    for grid in by_roles:
        _from_roles(grid)
    for grid in by_cells:
        _from_cells(grid)
    for signature in classes.select("memname", "mlabels"):  # Doxygen gives each word of a declaration a cell
        if signature.tag == "table":
            _as_one_line(signature)
    for listing in listings:
        if listing and listing.select_one(HEADINGS):
            _as_sections(listing)
    return bool(by_roles or by_cells)


def _as_one_line(table: Element) -> None:
    for part in table.select("table, tbody, tr, td"):
        part.tag = "span"
        part.append(Text(" "))
    table.tag = "p"


def _as_sections(listing: Element) -> None:
    """Javadoc wraps its sections in a list without bullets, which would indent the whole page."""
    for element in (listing, *child_elements(listing)):
        element.tag = "div"


def _from_roles(grid: Element) -> None:
    """By ARIA's roles, unless some text lies outside the cells and would be lost."""
    if grid.select_one(f"table, {_TABLE}"):
        return
    any_cell = ", ".join(f"[role={role}]" for role in _CELL_TAGS)
    rows = [row.select(any_cell) for row in grid.select("[role=row]:not([role=row] *)")]
    in_cells = "".join(cell.text for cells in rows for cell in cells)
    if rows and "".join(in_cells.split()) == "".join(grid.text.split()):
        for cells in rows:
            for cell in cells:
                cell.tag = _CELL_TAGS[cell.attr("role") or ""]
        _fill(grid, rows)


def _from_cells(grid: Element) -> None:
    """Javadoc's summaries have no rows: a flat run of cells starts with one header for each column."""
    cells = child_elements(grid)
    width = sum(cell.has_class("table-header") for cell in cells)
    if not width or len(cells) % width:
        return
    for index, cell in enumerate(cells):
        cell.tag = "th" if index < width else "td"
    _fill(grid, [cells[start : start + width] for start in range(0, len(cells), width)])


def _fill(grid: Element, rows: list[list[Element]]) -> None:
    grid.tag = "table"
    leftovers = set(grid.children).difference(*rows)
    for cells in rows:
        grid.append(row := Element("tr"))
        row.extend(cells)
    for node in leftovers:
        node.extract()
