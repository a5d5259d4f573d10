"""The reader of PDF. liteparse finds each page's structure, and pypdf reads the file's properties."""

import contextlib
import io
import re
from collections.abc import Iterator

import liteparse
import pypdf
from liteparse.types import ParsedPage

from crawler.content.document import Document
from crawler.content.documents.assembly import assemble, with_hidden_links
from crawler.content.documents.pdf_repair import symbols
from crawler.content.documents.pdf_repair.accents import with_accents
from crawler.content.documents.pdf_repair.bold import FalseBold
from crawler.content.documents.pdf_repair.borrowed_letters import with_borrowed_letters
from crawler.content.documents.pdf_repair.brackets import with_brackets_turned
from crawler.content.documents.pdf_repair.bullets import with_items
from crawler.content.documents.pdf_repair.characters import PdfCharacters
from crawler.content.documents.pdf_repair.dashes import PdfDashes
from crawler.content.documents.pdf_repair.emphasis import PdfEmphasis
from crawler.content.documents.pdf_repair.hyphens import PdfHyphens
from crawler.content.documents.pdf_repair.line_breaks import without_spaces_at_breaks
from crawler.content.documents.pdf_repair.lost_lines import LostLines
from crawler.content.documents.pdf_repair.markdown import page_html
from crawler.content.documents.pdf_repair.page_heads import PageHeads
from crawler.content.documents.pdf_repair.scripts import marked_markdown
from crawler.content.documents.pdf_repair.spaces import without_false_spaces
from crawler.content.readers import NEEDS_PASSWORD, Unreadable

_PARSER = liteparse.LiteParse(
    output_format="markdown",
    ocr_enabled=False,
    image_mode="off",
    extract_annotations=True,
    max_pages=1_000_000,  # by default it stops after 1,000 without a word
    quiet=True,
)
_WORD = re.compile(r"\w")
_UNNAMED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
"""A character comes out as a control character when its font does not say which one it is."""
_MOST_UNNAMED = 0.25


def read(body: bytes, content_type: str, url: str) -> Document:
    start = body.find(b"%PDF-", 0, 4096)
    if start < 0:  # liteparse would hand any other kind of file to an outside program
        raise Unreadable("it is damaged: it does not start as a PDF does")
    body = body[start:]
    try:
        pages = _PARSER.parse(body).pages
    except liteparse.ParseError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Unreadable(NEEDS_PASSWORD) from None
        raise Unreadable(f"it is damaged: {error}") from None
    _check_text("".join(page.text for page in pages))
    characters = PdfCharacters(body)
    symbols.mend(pages, characters)
    html = "".join(
        _marked_page(page, blocks) for page, blocks in zip(pages, _blocks(pages, characters), strict=True)
    )
    opening = _opening(pages[0], html, characters)
    return assemble(_unnamed_marked(html), _properties(body), url, "application/pdf", opening=opening)


def _check_text(text: str) -> None:
    shown = len(text) - text.count(" ") - text.count("\n")
    if len(_UNNAMED.findall(text)) > shown * _MOST_UNNAMED:
        raise Unreadable("it has no text: its fonts do not say which characters they draw")
    if not _WORD.search(text):
        raise Unreadable("it has no text: its pages are scanned or blank")


def _unnamed_marked(text: str) -> str:
    return _UNNAMED.sub("\N{REPLACEMENT CHARACTER}", text)


def _opening(first_page: ParsedPage, html: str, characters: PdfCharacters) -> str | None:
    """The first line, unless the first page has a main heading. A later heading is only a chapter's."""
    if "<h1>" in html.partition('<div id="page=2"')[0]:
        return None
    line = first_page.text.strip().partition("\n")[0][:200]
    return _unnamed_marked(with_accents(line, first_page, characters))


def _blocks(pages: list[ParsedPage], characters: PdfCharacters) -> Iterator[str]:
    """Each page's HTML, made from liteparse's Markdown once its known faults are mended."""
    heads, bold = PageHeads(pages), FalseBold(pages)
    dashes, hyphens = PdfDashes(characters), PdfHyphens(pages)
    lost_lines, emphasis = LostLines(pages), PdfEmphasis(pages, characters)
    for page in pages:
        markdown = lost_lines.restored(page.markdown, page)
        markdown = with_items(emphasis.mended(markdown, page), page)
        markdown = without_spaces_at_breaks(with_borrowed_letters(markdown, page), page)
        markdown = heads.without(marked_markdown(markdown, page, characters), page.page_num)
        markdown = bold.without_headings(markdown, page)
        markdown = without_false_spaces(markdown, page, characters)
        markdown = hyphens.mended(dashes.restored(markdown, page), page)
        markdown = with_brackets_turned(with_accents(markdown, page, characters))
        yield bold.without_tags(page_html(markdown, page.text)) if page.text.strip() else ""


def _marked_page(page: ParsedPage, blocks: str) -> str:
    """The page's blocks, after an empty element that marks its start."""
    html = f'<div id="page={page.page_num}" data-page="{page.page_num}"></div>{blocks}'
    # A link on a picture or in code is not in the Markdown.
    return with_hidden_links(html, (each.uri for each in page.annotations or () if each.uri))


def _properties(body: bytes) -> dict[str, str]:
    """As many as can be read. A fault in them is no reason to lose the text."""
    properties = {}
    with contextlib.suppress(Exception):
        reader = pypdf.PdfReader(io.BytesIO(body))
        if info := reader.metadata:
            properties["title"] = info.title
            properties["author"] = info.author
            properties["description"] = info.subject
            properties["keywords"] = info.keywords
        if "/Lang" in reader.root_object:
            properties["language"] = str(reader.root_object["/Lang"])
        if info:
            properties["created"] = info.creation_date.isoformat() if info.creation_date else None
            properties["modified"] = info.modification_date.isoformat() if info.modification_date else None
    return {name: value for name, value in properties.items() if isinstance(value, str)}
