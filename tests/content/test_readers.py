import html

import pytest

from crawler.content import readers
from crawler.content.document import Document
from crawler.formats.render import markdown_of_record, render
from crawler.model.options import Options

URL = "https://site.test/notes"


@pytest.mark.parametrize(
    ("content_type", "body", "worth_downloading", "is_read"),
    [
        ("Text/HTML; charset=utf-8", b"words", True, True),
        ("application/xhtml+xml", b"<p/>", True, True),
        ("", b"<!doctype html><p>words", True, True),
        ("", b"\x89PNG", True, False),
        ("image/png", b"<html>", False, False),
    ],
)
def test_a_reader_is_chosen_by_type_or_else_by_content(content_type, body, worth_downloading, is_read):
    assert readers.might_read(content_type) == worth_downloading
    assert (readers.read(body, content_type, URL) is not None) == is_read


def read_notes(body, content_type, url):
    title, text = map(html.escape, body.decode().splitlines())
    page = f"<title>{title}</title><h1>{title}</h1><aside>{text}</aside>"
    return Document.converted(page, url, "text/x-notes")


def test_a_new_reader_gets_every_text_format(monkeypatch):
    notes = readers.Reader(f"{__name__}:read_notes", ("text/x-notes",))
    monkeypatch.setattr(readers, "READERS", (*readers.READERS, notes))
    assert readers.might_read("text/x-notes")
    document = readers.read(b"Tides\nTwice a day", "text/x-notes", URL)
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
