"""Writing anydoc's model of a document as HTML."""

import re
from collections.abc import Iterable
from html import escape

import anydoc

_LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_STYLE_TAGS = {"code": "code", "strike": "del", "italic": "em", "bold": "strong"}
# What programs put in a picture's description when the author has written none.
_NO_DESCRIPTION = re.compile(
    r"Embedded object: .*|OLE-object|(?:https?|cid|file):\S*|[A-Z]:\\.*"
    r"|.*\.(?:bmp|emf|eps|gif|jpe?g|pict?|png|svg|tiff?|wmf)"
    r"|.*(?:Description automatically generated|AI-generated content may be incorrect).*",
    re.IGNORECASE | re.DOTALL,
)


def write(document: anydoc.Document, text_boxes: Iterable[anydoc.Block] = ()) -> str:
    """The body, the text boxes that were read apart, and then the footnotes and endnotes by number."""
    writer = _HtmlWriter({note.id: number for number, note in enumerate(document.notes, 1)})
    notes = "".join(f"<li>{writer.blocks(note.blocks)}</li>" for note in document.notes)
    return writer.blocks([*document.blocks, *text_boxes]) + (f"<hr><ol>{notes}</ol>" if notes else "")


def _formula(latex: str, display: str) -> str:
    annotation = f'<annotation encoding="application/x-tex">{escape(latex)}</annotation>'
    return (
        f'<math display="{display}"><semantics><mtext>{escape(latex)}</mtext>{annotation}</semantics></math>'
    )


def _description(picture: anydoc.Inline) -> str:
    text = (picture.alt or "").strip()
    return "" if _NO_DESCRIPTION.fullmatch(text) else escape(text)


class _HtmlWriter:
    def __init__(self, note_numbers: dict[str, int]) -> None:
        self._note_numbers = note_numbers

    def blocks(self, blocks: Iterable[anydoc.Block] | None) -> str:
        html = "".join(map(self._block, blocks or ()))
        return html.replace("</ul><ul>", "")  # an empty line among bullets starts no new list

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                anchor = f' id="{escape(block.anchor)}"' if block.anchor else ""
                return f"<h{block.level}{anchor}>{self._inlines(block.content)}</h{block.level}>"
            case "list" if block.list:
                return self._list(block.list)
            case "table" if block.table:
                return self._table(block.table)
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f"<pre><code>{escape(block.text or '')}</code></pre>"
            case "math":
                return f"<p>{_formula(block.text or '', 'block')}</p>"
            case "rule":
                return "<hr>"
        return f"<p>{self._inlines(block.content)}</p>"

    def _content(self, blocks: list[anydoc.Block]) -> str:
        """What is in a cell or an item. A lone paragraph needs no element of its own."""
        if len(blocks) == 1 and blocks[0].kind == "paragraph":
            return self._inlines(blocks[0].content)
        return self.blocks(blocks)

    def _list(self, listing: anydoc.List) -> str:
        items = listing.items
        if all(block.kind == "list" for item in items for block in item.blocks):  # these only indent
            return "".join(self.blocks(item.blocks) for item in items)
        if any(item.marker_label for item in items):  # numbers such as 2.1(a), which no HTML list shows
            return "".join(map(self._labelled_item, items))
        html = "".join(f"<li>{self._content(item.blocks)}</li>" for item in items)
        if listing.marker == "bullet":
            return f"<ul>{html}</ul>"
        return f'<ol type="{_LIST_TYPES[listing.marker]}" start="{listing.start}">{html}</ol>'

    def _labelled_item(self, item: anydoc.ListItem) -> str:
        label, html = escape(item.marker_label or ""), self.blocks(item.blocks)
        if item.blocks and item.blocks[0].kind == "list":  # an item that only indents shows no label
            return html
        if html.startswith("<p>"):
            return f"<p>{label} {html.removeprefix('<p>')}"
        return f"<p>{label}</p>{html}"

    def _table(self, table: anydoc.Table) -> str:
        rows = [[slot.cell for slot in row if slot.cell] for row in table.grid]
        if table.kind == "layout":
            return "".join(self.blocks(cell.blocks) for row in rows for cell in row)
        # A first row of <th> also says that the table holds data, however few its rows or columns are.
        header_rows = max(table.header_rows, 1)
        html = []
        for index, row in enumerate(rows):
            tag = "th" if index < header_rows else "td"
            html.append(f"<tr>{''.join(self._cell(cell, tag) for cell in row)}</tr>")
        return f"<table>{''.join(html)}</table>"

    def _cell(self, cell: anydoc.Cell, tag: str) -> str:
        is_merged = cell.col_span > 1 or cell.row_span > 1
        spans = f' colspan="{cell.col_span}" rowspan="{cell.row_span}"' if is_merged else ""
        return f"<{tag}{spans}>{self._content(cell.blocks)}</{tag}>"

    def _inlines(self, inlines: Iterable[anydoc.Inline] | None) -> str:
        html = "".join(map(self._inline, inlines or ()))
        for tag in reversed(_STYLE_TAGS.values()):  # Word splits runs anywhere, even inside a word
            html = html.replace(f"</{tag}><{tag}>", "")
        return html

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link" if inline.target and inline.target.kind != "anchor":
                return f'<a href="{escape(inline.target.value)}">{self._inlines(inline.content)}</a>'
            case "link":
                return self._inlines(inline.content)
            case "image" if inline.source and inline.source.url:
                return f'<img src="{escape(inline.source.url)}" alt="{_description(inline)}">'
            case "image":
                return f" {description} " if (description := _description(inline)) else ""
            case "note_ref" if inline.note_id in self._note_numbers:
                return f"[{self._note_numbers[inline.note_id]}]"
            case "line_break":
                return "<br>"
            case "math":
                return _formula(inline.text or "", "inline")
            case "checkbox":
                return "☑" if inline.checked else "☐"
        html = escape(inline.text or "")
        for style, tag in _STYLE_TAGS.items():
            if getattr(inline.style, style, False):
                html = f"<{tag}>{html}</{tag}>"
        return html
