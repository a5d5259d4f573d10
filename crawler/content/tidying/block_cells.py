"""Table cells that hold blocks. A row of a pipe table is one line, in which only <br> can part them."""

from turbohtml import Element, Node, Text

from crawler.content.nodes import child_elements, first_words, is_visible

BLOCKS = "p, div, ul, ol, li, dl, dt, dd, h1, h2, h3, h4, h5, h6, blockquote, section, figure, figcaption, hr"
_BREAK_CLASS = "between-blocks"
BREAK = f"br.{_BREAK_CLASS}"
_LEAVES = "img, br, hr, p:empty, div:empty"
_LONGEST_HEADER = 100


def rows_of(table: Element) -> list[Element]:
    """A table's own rows, without those of any table in its cells."""
    if not table.select_one("table"):
        return table.select("tr")
    groups = [child_elements(part) if part.tag != "tr" else [part] for part in child_elements(table)]
    return [row for group in groups for row in group if row.tag == "tr"]


def flatten(table: Element) -> None:
    """Put each block of a cell on a line of its own. The items of a list keep their bullets or numbers."""
    blocks = table.select(BLOCKS)
    for listing in blocks:
        if listing.tag in ("ul", "ol"):
            _mark_items(listing)
    for cell in dict.fromkeys(block.closest("td, th") for block in blocks):
        if cell:
            _part(cell)
    for block in blocks:
        block.tag = "span"
    for line_break in table.select(":is(td, th) > br:last-child"):
        if not any(map(is_visible, line_break.next_siblings)):
            line_break.extract()


def _mark_items(listing: Element) -> None:
    start = listing.attr("start") or ""
    first = int(start) if start.isdecimal() and len(start) < 10 else 1
    for number, item in enumerate(child_elements(listing), first):
        if words := first_words(item):
            start_of_line = (words.parent and words.parent.closest(BLOCKS)) or item
            start_of_line.insert(0, Text(f"{number}. " if listing.tag == "ol" else "• "))


def _part(cell: Element) -> None:
    """Put a <br> wherever the text passes from one block to another."""
    leaves = [
        node
        for node in cell.descendants
        if is_visible(node) and (isinstance(node, Text) or node.matches(_LEAVES))
    ]
    previous: Node | None = None
    for leaf in leaves:
        block = leaf.parent and leaf.parent.closest(f"{BLOCKS}, td, th")
        if isinstance(leaf, Element) and leaf.tag == "br":
            block = None
        elif isinstance(leaf, Element) and leaf.tag != "img":  # an empty block, which parts what is around it
            block = leaf if previous else None
        elif previous and block and block != previous:
            _outermost(leaf, block).insert_before(Element("br", {"class": _BREAK_CLASS}))
        previous = block


def _outermost(leaf: Node, block: Node) -> Node:
    """The child of `block` that holds `leaf`, so that a break does not land inside a link or code."""
    while leaf.parent and leaf.parent != block:
        leaf = leaf.parent
    return leaf


def as_list(table: Element) -> None:
    """Write a grid as a list with an item for each row, in which each cell follows its column's header."""
    rows = rows_of(table)
    headers = _headers([child_elements(row) for row in rows])
    for row in rows[1:] if headers else rows:
        cells = child_elements(row)
        for cell, header in zip(cells, headers, strict=False):
            if header and cell.text.strip():
                _label(cell, header)
        for cell in cells:
            cell.tag = "div"
        if cells:  # the first shares the bullet's line
            cells[0].unwrap()
        row.tag = "li"
        table.append(row)
    for group in table.select(":scope > :not(li)"):
        group.extract()
    table.tag = "ul"
    table.attrs["role"] = "table"


def _headers(grid: list[list[Element]]) -> list[str]:
    """The first row's texts, if they are short headers and each has a cell below it to stand before."""
    columns = list(zip(*grid, strict=False))
    headers = [" ".join(column[0].to_text().split()) for column in columns]
    if len(columns) < 2 or len(columns) != len(grid[0]) or max(map(len, headers)) > _LONGEST_HEADER:
        return []
    for header, (top, *below) in zip(headers, columns, strict=True):
        if header and (top.tag != "th" or not any(cell.text.strip() for cell in below)):
            return []
    return headers


def _label(cell: Element, header: str) -> None:
    first = next(filter(is_visible, cell.children), None)
    holder = first if isinstance(first, Element) and first.tag == "p" else cell
    holder.insert(0, Text(f"{header.removesuffix(':')}: "))
