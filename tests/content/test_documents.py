"""What each reader makes of a file."""

import io
import re
import zipfile

import pytest

from crawler.content import readers
from crawler.content.document import Document
from crawler.content.documents.pdf_repair.markdown import page_html
from crawler.formats.render import render
from crawler.formats.source import PageSource
from crawler.model.options import Options
from crawler.urls.documents import is_source_of
from tests.support.documents import docx, encrypted, epub, odt, pdf, pptx, xlsx, zipped

WORDS = "High water comes twice a day"
EVERY_TEXT = Options(formats=["markdown", "fit-markdown", "citations", "text", "metadata"])


def read(body, name="file", content_type="application/octet-stream"):
    url = f"https://site.test/{name}"
    return readers.choose(body, content_type, url, documents=True).read(body, content_type, url)


@pytest.mark.parametrize("make", [pdf, docx, pptx, xlsx, odt, epub])
def test_each_kind_gives_every_text_format_and_its_properties(make):
    made = render(read(make(WORDS)), EVERY_TEXT)
    metadata = made.pop("metadata")
    assert (metadata["title"], metadata["author"]) == ("Tide tables", "Harbour Office")
    assert [WORDS in text for text in made.values()] == [True] * 4


@pytest.mark.parametrize("make", [docx, pptx, odt, epub])
def test_an_exponent_stays_one(make):
    assert "2^32" in render(read(make(WORDS)), EVERY_TEXT)["markdown"]


def test_an_epubs_style_sheet_may_raise_text():
    sheet = {"book/book.css": ".calibre5 { vertical-align: super } </style><p>not text"}
    made = render(read(epub('10<span class="calibre5">3</span>', sheet)), EVERY_TEXT)
    assert made["text"] == "10^3\n\n2^32"


def test_an_exponent_in_rtf_stays_one():
    body = rb"{\rtf1\ansi 2{\super\insrsid12 32} H\sub 2\nosupersub O\sub\nosupersub  is wet\par}"
    assert "2<sup>32</sup> H<sub>2</sub>O is wet" in read(body).html


@pytest.mark.parametrize("make", [docx, pptx, xlsx, odt, epub])
def test_text_that_looks_like_markup_stays_text(make):
    assert "a <b> *c* &amp;" in read(make("a &lt;b&gt; *c* &amp;amp;")).tree.text


@pytest.mark.parametrize(
    "text",
    ["Run install <package> &amp; see 2*3*4", "<script>x", "# a comment", "> 5 m", "+ 5 m", "[1]: Tides"],
)
def test_a_pdfs_text_stays_text(text):
    assert read(pdf(text)).tree.select_one("body").text.strip() == text


def test_a_pdfs_numbers_and_backticks_stay_its_own():
    html = page_html("3. Run `ls` or echo `date` now\n4. b\n7. c", "3. Run ls or echo `date` now")
    assert re.findall(r'<ol start="(\d)"', html) == ["3", "7"]
    assert "Run <code>ls</code> or echo `date` now" in html


def markdown_of(body):
    return render(read(body), EVERY_TEXT)["markdown"]


def test_a_pdfs_formulas_are_tex_and_its_prices_are_not():
    source = r"For $5 or $6, $\sum _{i=1}^{n}\{u\}_{i}<b$ and `$a_{1}$`"
    document = Document.converted(page_html(source, ""), "https://site.test/", "application/pdf")
    assert render(document, EVERY_TEXT)["markdown"] == source.replace("<b", "< b")


def test_a_pdfs_dashes_do_not_join_its_words():
    line = f"{WORDS} and the tables for it cover"
    lines = (
        rf"{line} 10\26120 ports\320all well-known on the sea\320) Tj 0 -13 Td (and {line}) Tj 0 -13 Td (us."
    )
    assert "10–20 ports—all well-known on the sea—and High" in markdown_of(pdf(lines))


@pytest.mark.parametrize(("gap", "is_dropped"), [(") Tj 400 0 Td (", True), (" ", False)])
def test_a_pdfs_running_heads_go_but_its_numbered_titles_stay(gap, is_dropped):
    names = ["Ebb", "Flood", "Neap"]
    pages = [f"{name}{gap}{number}) Tj 0 -60 Td ({WORDS}." for number, name in enumerate(names, 7)]
    markdown = markdown_of(pdf(*pages))
    assert markdown.count(WORDS) == 3
    assert [name not in markdown for name in names] == [is_dropped] * 3


def test_a_pdf_that_is_bold_throughout_is_not_written_so():
    body = pdf(
        ") Tj 0 -13 Td (".join(f"{WORDS}. Then, at {hour} past, it falls again." for hour in range(25))
    )
    markdown = markdown_of(body.replace(b"/Helvetica >>", b"/Times-Bold>>"))
    assert markdown.count(WORDS) == 25
    assert "*" not in markdown


def test_a_pdf_marks_its_pages_for_every_format():
    document = read(pdf("Flood", "", "Ebb", link="https://site.test/more?a=1&b=2"))
    assert document.outlinks == ["https://site.test/more?a=1&b=2"]
    source = PageSource(Document.converted(document.html, document.url, "application/pdf"), EVERY_TEXT)
    for tree in (source.body, source.linked_body, source.main_content):
        marks = tree.select("[data-page]")
        assert [(mark.attr("id"), mark.text) for mark in marks] == [(f"page={n}", "") for n in (1, 2, 3)]
    made = render(document, EVERY_TEXT)
    assert made["markdown"].strip() == "Flood\n\nEbb"
    assert (made["metadata"]["published"], made["metadata"]["language"]) == (
        "2024-03-05T12:00:00+00:00",
        "en-GB",
    )


def test_a_pdfs_chunks_name_their_pages():
    chunks = render(read(pdf("Flood", "", "Ebb")), Options(formats=["chunks"]))["chunks"]
    assert [(each["url"].partition("#")[2], each["text"]) for each in chunks] == [
        ("page=1", "Flood"),
        ("page=3", "Ebb"),
    ]


def test_a_long_pdf_is_read_to_its_end():
    assert "The end" in read(pdf(*[""] * 1000, "The end")).html


@pytest.mark.parametrize(
    "info",
    [b"", b"/Title (Microsoft Word - draft 3.doc)", b"/Title (Tides 2.odt)", b"/Title (http://site.test/a)"],
)
def test_a_pdf_without_a_real_title_gets_its_first_line(info):
    assert read(pdf(WORDS, info=info)).title == WORDS


def test_a_pdf_that_opens_without_a_password_is_read():
    assert WORDS in read(encrypted(pdf(WORDS), "")).html


def test_an_epub_that_lists_the_sections_of_a_file_gives_the_file_once():
    items = "".join(
        f'<item id="{n}" href="b.xhtml#s{n}" media-type="application/xhtml+xml"/>' for n in (1, 2)
    )
    contents = f'<package><manifest>{items}</manifest><itemref idref="1"/><itemref idref="2"/></package>'
    assert markdown_of(epub(WORDS, {"book/book.opf": contents})).strip() == "2^32"


def test_an_epub_that_was_zipped_with_its_folder_is_read():
    with zipfile.ZipFile(io.BytesIO(epub(WORDS))) as book:
        parts = {f"tides/{name}": book.read(name) for name in book.namelist()}
    assert WORDS in read(zipped(parts), "tides.epub").html


def test_an_epub_is_read_in_order_and_its_inner_links_lead_nowhere():
    document = read(epub(WORDS))
    assert document.tree.select_one("body").text == f"{WORDS}232"
    assert (document.outlinks, document.tree.select("img")) == ([], [])


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.256, "0.0%", "25.6%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (501, "00000", "00501"),
        (0.1 + 0.2, "General", "0.3"),
        (45356, "d mmm yyyy", "5 Mar 2024"),
        (45356, "dd/mm/yy", "05/03/24"),
        (45356, r"[$-409]dddd\,\ mmmm\ d;@", "Tuesday, March 5"),
        (45356, 'yyyy"年"m"月"', "2024年3月"),
        (45356.545139, "m/d hh:mm:ss", "3/5 13:05:00"),
        (0.545139, "h:mm AM/PM", "1:05 PM"),
        (45356, 17, "Mar-24"),
        (45356, 14, "2024-03-05"),  # as the reader's locale has it
        (45356, "[$-407]d mmmm yyyy", "2024-03-05"),
        (1.5, "[h]:mm:ss", "36:00:00"),
    ],
)
def test_a_spreadsheets_numbers_and_dates_are_as_it_shows_them(number, code, shown):
    assert read(xlsx("When", number, code)).tree.select_one("td").text == shown


def test_a_spreadsheet_may_count_its_days_from_1904():
    assert read(xlsx("When", 1, "d mmm yyyy", from_1904=True)).tree.select_one("td").text == "2 Jan 1904"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_file_keeps_its_lines(encoding):
    text = "\n  Café  2*3*4 <b>\n\n```\n\tSee (https://site.test/a_(b)?x=1&y=2), or https://site.test/c.\n"
    document = read(text.encode(encoding), "notes.txt", "text/plain")
    made = render(document, EVERY_TEXT)
    assert (document.title, made["text"]) == ("notes.txt", text)
    assert made["markdown"].startswith("````") and text.strip("\n") in made["markdown"]
    assert document.outlinks == ["https://site.test/a_(b)?x=1&y=2", "https://site.test/c"]


def test_markdown_comes_back_as_it_was():
    text = '---\ntitle: "Tides"\n---\nFlood\n=====\n\n* [Ebb](ebb.md) $a_1 * b$\n* https://site.test/x\n'
    document = read(text.encode(), "docs/README.md")
    made = render(document, EVERY_TEXT)
    assert made["markdown"] == made["fit_markdown"] == text
    assert (document.title, made["text"].split()[0]) == ("Tides", "Flood")
    assert document.outlinks == ["https://site.test/docs/ebb.md", "https://site.test/x"]
    narrowed = render(document, Options(formats=["markdown"], include_tags=["h1"]))
    assert narrowed["markdown"].strip() == "# Flood"


DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/b.xhtml"/></encryption>'}
UNREADABLE = {
    "scanned": (pdf("", ""), "no text"),
    "unnamed characters": (pdf(r"\003\004G\006 \017\021B\004"), "no text: its fonts"),
    "no slides": (pptx(WORDS, has_slides=False), "no text"),
    "locked pdf": (encrypted(pdf(WORDS), "secret"), "encrypted"),
    "cut pdf": (pdf(WORDS)[:60], "damaged"),
    "cut docx": (docx(WORDS)[:400], "damaged"),
    "cut epub": (epub(WORDS)[:400], "damaged"),
    "bad xml": (docx("<"), "damaged"),
    "other zip": (zipped({"[Content_Types].xml": "<Types/>"}), "no Word"),
    "locked odt": (odt(WORDS, "<manifest><encryption-data/></manifest>"), "encrypted"),
    "drm": (epub(WORDS, DRM), "encrypted"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_says_why(name):
    body, reason = UNREADABLE[name]
    with pytest.raises(readers.Unreadable, match=reason):
        read(body)


@pytest.mark.parametrize(
    ("page", "link", "expected"),
    [
        ("/guide/", "/guide.md", True),
        ("/guide/", "/guide/index.html.md", True),
        ("/guide.html?v=2", "/guide.rst.txt", True),
        ("/", "/index.md", True),
        ("/docs/guide", "/raw/docs/guide.md", True),
        ("/guide", "/fr/guide.md", False),
        ("/guide/", "/guide/README.md", False),
        ("/data.html", "/data.txt", False),
        ("/report", "/report.pdf", False),
    ],
)
def test_a_pages_own_source_is_told_by_its_name(page, link, expected):
    assert is_source_of(f"https://site.test{link}", f"https://site.test{page}") == expected
