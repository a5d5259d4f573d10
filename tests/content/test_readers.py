import html

import pytest

from crawler.content import readers
from crawler.content.document import Document
from crawler.formats.render import markdown_of_record, render
from crawler.model.options import Options

URL = "https://site.test/notes"


PDF, PNG = b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n\0\0"
ZIP_HEADER = b"PK\x03\x04" + bytes(26)
BYTES = "application/octet-stream"


@pytest.mark.parametrize(
    ("name", "content_type", "body", "module"),
    [
        ("a", "Text/HTML; charset=utf-8", b"words", "web_page"),
        ("a", "application/xhtml+xml", b"<p/>", "web_page"),
        ("a", "", b"<!doctype html><p>words", "web_page"),
        ("a.pdf", "application/pdf", b"<!doctype html><p>Log in", "web_page"),
        ("a", "", PNG, None),
        ("a", "image/png", b"<html>", None),
        ("a", "text/html", PDF, "pdf"),
        ("a", BYTES, b"\r\n" + PDF, "pdf"),
        ("a", "application/pdf", b"broken", "pdf"),
        ("a", "text/html", b"<p>A PDF starts with %PDF-1.7", "web_page"),
        ("a", "application/zip", ZIP_HEADER + b"[Content_Types].xml", "office"),
        ("a", BYTES, ZIP_HEADER + b"mimetypeapplication/vnd.oasis.opendocument.text", "office"),
        ("a", BYTES, ZIP_HEADER + b"mimetypeapplication/epub+zip", "epub"),
        ("a", "application/zip", ZIP_HEADER + b"setup.py", None),
        ("a.epub", BYTES, ZIP_HEADER + b"1.xhtml", "epub"),
        ("a.odt", "application/zip", ZIP_HEADER + b"Pictures/1.png", "office"),
        ("a.txt", "text/plain", b"<html>", "text"),
        ("a.tar", "text/plain", PNG, None),
        ("LICENSE", BYTES, b"words", "text"),
        ("a.py", BYTES, b"words", None),
        ("README.md", BYTES, b"words", "commonmark"),
        ("README.MD", "text/plain", "words".encode("utf-16"), "commonmark"),
        ("llms.txt", "text/plain", b"words", "commonmark"),
        ("a", "text/css", b"p {}", None),
    ],
)
def test_a_reader_is_chosen_by_content_type_and_name(name, content_type, body, module):
    reader = readers.choose(body, content_type, f"https://site.test/{name}", documents=True)
    assert (reader and reader.function.removesuffix(":read").rpartition(".")[2]) == module


def test_without_documents_only_web_pages_are_read():
    assert readers.choose(PDF, "application/pdf", URL, documents=False) is None
    assert readers.choose(b"words", "text/plain", URL, documents=False) is None
    assert readers.choose(b"<html>", "", URL, documents=False) is readers.WEB_PAGE


def read_notes(body, content_type, url):
    title, text = map(html.escape, body.decode().splitlines())
    page = f"<title>{title}</title><h1>{title}</h1><aside>{text}</aside>"
    return Document.converted(page, url, "text/x-notes")


def test_a_new_reader_gets_every_text_format(monkeypatch):
    notes = readers.Reader(f"{__name__}:read_notes", ("text/x-notes",))
    monkeypatch.setattr(readers, "READERS", (*readers.READERS, notes))
    assert readers.might_be_document("text/x-notes", URL)
    body = b"Tides\nTwice a day"
    document = readers.choose(body, "text/x-notes", URL, documents=True).read(body, "text/x-notes", URL)
    markdown = "# Tides\n\nTwice a day"
    assert document.title == "Tides"
    assert render(document, Options(formats=["markdown", "fit-markdown", "citations", "text"])) == {
        "markdown": markdown,
        "fit_markdown": markdown,
        "citations": markdown,
        "text": "Tides\n\nTwice a day",
    }
    record = {"html": document.html, "final_url": URL, "converted_from": document.converted_from}
    assert markdown_of_record(record, Options()) == markdown
