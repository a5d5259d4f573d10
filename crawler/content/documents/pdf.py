"""The reader of PDF. liteparse finds each page's structure, and pypdf reads the file's properties."""

import contextlib
import io
import re
from html import escape

import liteparse
import pypdf
from liteparse.types import ParsedPage

from crawler.content.document import Document
from crawler.content.documents.assembly import assemble
from crawler.content.documents.commonmark import html_of
from crawler.content.readers import Unreadable

_PARSER = liteparse.LiteParse(
    output_format="markdown",
    ocr_enabled=False,
    image_mode="off",
    extract_annotations=True,
    max_pages=1_000_000,  # by default it stops after 1,000 without a word
    quiet=True,
)
# liteparse leaves the text's own < and & as they are, so `<name>` would be taken for a tag, and be lost.
# They go through the Markdown parser as two noncharacters.
_LITERAL_LESS_THAN = re.compile(r"(?<!\]\()<(?!/?(?:sup|sub|u|br)>)")
_LITERAL_AMPERSAND = re.compile(r"&(?=#?\w+;)")
_LESS_THAN, _AMPERSAND = "\ufdd0", "\ufdd1"
_WORD = re.compile(r"\w")


def read(body: bytes, content_type: str, url: str) -> Document:
    start = body.find(b"%PDF-", 0, 4096)
    if start < 0:  # liteparse would hand any other kind of file to an outside program
        raise Unreadable("it is damaged: it does not start as a PDF does")
    body = body[start:]
    try:
        pages = _PARSER.parse(body).pages
    except liteparse.ParseError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Unreadable("it is encrypted, and needs a password") from None
        raise Unreadable(f"it is damaged: {error}") from None
    if not any(_WORD.search(page.text) for page in pages):
        raise Unreadable("it has no text: its pages are scanned or blank")
    html = "".join(map(_page_html, pages))
    return assemble(html, _properties(body), url, "application/pdf", opening=_opening(pages[0], html))


def _opening(first_page: ParsedPage, html: str) -> str | None:
    """The first line, unless the first page has a main heading. A later heading is only a chapter's."""
    if "<h1>" in html.partition('<div id="page=2"')[0]:
        return None
    return first_page.text.strip().partition("\n")[0][:200]


def _page_html(page: ParsedPage) -> str:
    """The page's blocks, after an empty element that marks its start."""
    html = f'<div id="page={page.page_num}" data-page="{page.page_num}"></div>'
    if page.text.strip():
        markdown = _LITERAL_AMPERSAND.sub(_AMPERSAND, _LITERAL_LESS_THAN.sub(_LESS_THAN, page.markdown or ""))
        blocks = html_of(markdown, ("table", "strikethrough"))
        html += blocks.replace(_LESS_THAN, "&lt;").replace(_AMPERSAND, "&amp;")
    # A link on a picture or in code is not in the Markdown. An empty one is followed, and shows nothing.
    targets = dict.fromkeys(escape(each.uri) for each in page.annotations or () if each.uri)
    return html + "".join(f'<a href="{target}"></a>' for target in targets if f'"{target}"' not in html)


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
