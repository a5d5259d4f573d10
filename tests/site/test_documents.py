"""Documents as pages, through whole crawls."""

import asyncio
import contextlib
import gzip
import random
import sys
import zlib

import psutil
import pytest

import crawler
from crawler import limits
from crawler.content import readers
from crawler.worker import jobs
from tests.support.crawling import QUICK, crawl_into, path_and_query
from tests.support.documents import docx, encrypted, epub, odt, pdf, pptx, xlsx
from tests.support.processes import lines, wait_until
from tests.support.site import Reply, html, plain, redirect

WORDS = "High water comes twice a day"
BYTES = "application/octet-stream"
PDF = plain(pdf(WORDS), "application/pdf")


def converters():
    children = psutil.Process().children()
    found = []
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            if "workers.converter" in child.cmdline():
                found.append(child)
    return found


async def test_with_a_text_format_documents_are_pages_and_their_links_are_followed(site, crawl):
    documents = {
        "/a.pdf": plain(pdf(WORDS, link=site.url("/from-pdf")), "application/pdf"),
        "/a.docx": plain(docx(WORDS, link=site.url("/from-docx")), "application/zip"),
        "/a.pptx": plain(pptx(WORDS), BYTES),
        "/a.xlsx": plain(xlsx(WORDS), None),
        "/a.odt": plain(odt(WORDS), "application/json"),
        "/a.epub": plain(epub(WORDS), "application/epub+zip"),
        "/a.txt": plain(f"{WORDS}: {site.url('/from-text')}."),
        "/a.md": plain(f"[{WORDS}](from-markdown)" + "\n" * 20_000, BYTES),
        "/download?id=1": plain(pdf(WORDS, "Ebb"), "text/html"),
        "/moved": redirect("/b.pdf"),
    }
    behind = ["/from-pdf", "/from-docx", "/from-text", "/from-markdown"]
    site.routes = documents | {path: html(text=path) for path in behind}
    site["/"], site["/b.pdf"] = html(*documents, "/a.png"), plain(pdf(WORDS, "Flood"), "application/pdf")
    crawled = await crawl(site.url(), formats=["fit-markdown"], render="auto")
    assert (set(crawled.pages), crawled.outcomes) == ({"/", *documents, *behind}, {})
    assert [path for path in documents if WORDS not in crawled.pages[path]["fit_markdown"]] == []
    page = crawled.pages["/download?id=1"]
    assert (page["title"], page["converted_from"], "file" in page) == (
        "Tide tables",
        "application/pdf",
        False,
    )
    assert converters() == []


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ({}, {"/"}),
        ({"formats": ["text"], "documents": False}, {"/"}),
        ({"documents": True}, {"/", "/a.pdf", "/a.txt"}),
    ],
)
async def test_the_option_outranks_the_formats(site, crawl, options, pages):
    site["/"], site["/a.pdf"], site["/a.txt"] = html("/a.pdf", "/a.txt"), PDF, plain("Ebb")
    crawled = await crawl(site.url(), **options)
    assert set(crawled.pages) == pages
    assert ("/a.pdf" in site.paths()) == ("/a.pdf" in pages)


async def test_files_are_still_saved_whether_or_not_they_can_be_read(site, crawl):
    locked = plain(encrypted(PDF.body, "secret"), "application/pdf")
    site["/"], site["/a.pdf"], site["/locked.pdf"] = html("/a.pdf", "/locked.pdf"), PDF, locked
    crawled = await crawl(site.url(), formats=["text"], follow_binary=True)
    read, unread = crawled.pages["/a.pdf"], crawled.pages["/locked.pdf"]
    assert (read["text"].strip(), (crawled.folder / read["file"]).read_bytes()) == (WORDS, PDF.body)
    assert "encrypted" in unread["unreadable"]
    assert (crawled.folder / unread["file"]).read_bytes() == locked.body


async def test_a_large_file_is_downloaded_only_if_it_starts_like_a_document(site, crawl):
    noise = random.Random(1).randbytes(400_000)

    def never_finished(start, **headers):
        async def handle(hit):
            hit.writer.write(Reply(headers=headers, content_type=BYTES).head(10**10) + start)
            await hit.reader.read()

        return handle

    def padded(text):
        return pdf(text).replace(b"%%EOF", b"%" + noise.hex().encode() + b"\n%%EOF")

    site.routes = {
        "/image": never_finished(noise),
        "/packed-image": never_finished(gzip.compress(noise), **{"Content-Encoding": "gzip"}),
        "/huge": never_finished(padded("Huge")),
        "/long": plain(padded("Long"), BYTES),
        "/packed": Reply(gzip.compress(padded("Packed")), 200, {"Content-Encoding": "gzip"}, BYTES),
    }
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url(), formats=["text"])
    assert crawled.outcomes == {"/image": "not_html", "/packed-image": "not_html", "/huge": "too_large"}
    assert [crawled.pages[path]["text"].strip() for path in ("/long", "/packed")] == ["Long", "Packed"]


async def test_a_pages_own_source_is_no_second_document(site, crawl):
    copies = ["/guide.md", "/_sources/guide.rst.txt", "/llms.txt", "/llms-full.txt"]
    site["/guide/"], site["/notes.md"] = html(*copies, "/notes.md"), plain(WORDS)
    crawled = await crawl(site.url("/guide/"), formats=["markdown"])
    assert site.paths() == ["/guide/", "/notes.md"]
    assert crawled.status.skipped == {"source_copy": 4}


async def test_a_recrawl_tells_which_documents_changed(site, tmp_path):
    bodies = {"/same.pdf": pdf("Same"), "/resaved.pdf": pdf("Resaved"), "/edited.pdf": pdf("Before")}

    async def serve(hit):
        tag = f'"{zlib.crc32(bodies[hit.path])}"'
        code = 304 if hit.headers.get("if-none-match") == tag else 200
        return Reply(bodies[hit.path] if code == 200 else b"", code, {"ETag": tag}, "application/pdf")

    site.routes = dict.fromkeys(bodies, serve) | {"/": html(*bodies)}
    await crawl_into(tmp_path / "first", site.url(), formats=["text"])
    bodies |= {"/resaved.pdf": pdf("Resaved") + b"\n", "/edited.pdf": pdf("After")}
    again = await crawl_into(tmp_path / "second", site.url(), formats=["text"], since=tmp_path / "first")
    assert [again.pages[path]["text"].strip() for path in bodies] == ["Same", "Resaved", "After"]
    changes = lines(again.folder / "changes.jsonl")
    assert [(path_and_query(each["url"]), each["change"]) for each in changes] == [("/edited.pdf", "changed")]
    assert [hit.status for hit in site.hits if hit.path == "/same.pdf"] == [200, 304]


def test_scrape_prints_a_documents_text(site, cli):
    readme, llms = "Tides\n=====\n\n* one\n", "# Site\n\n- [Guide](/guide.md): how\n"
    site["/README.md"], site["/llms.txt"], site["/a.pdf"] = plain(readme, BYTES), plain(llms), PDF
    urls = map(site.url, ["/README.md", "/llms.txt", "/a.pdf"])
    assert cli.run("scrape", *urls, "--min-delay-seconds=0").stdout == f"{readme}{llms}{WORDS}\n"
    refused = cli.run("scrape", site.url("/a.pdf"), "--no-documents", "--min-delay-seconds=0", status=1)
    assert "--documents reads such files" in refused.stderr


async def test_a_seed_is_read_under_any_format(site):
    site["/a.pdf"], site["/scan.pdf"] = PDF, plain(pdf(""), "application/pdf")
    page = await crawler.scrape(site.url("/a.pdf"), formats=["metadata"], **QUICK)
    assert page.metadata["author"] == "Harbour Office"
    with pytest.raises(crawler.NoPage, match=r"scanned.*unreadable"):
        await crawler.scrape(site.url("/scan.pdf"), **QUICK)


@pytest.fixture
def bad_reader(monkeypatch):
    reader = readers.Reader("tests.support.bad_readers:read", ("text/x-bad",), isolated_from=0)
    monkeypatch.setattr(readers, "READERS", (*readers.READERS, reader))
    return lambda action: plain(action, "text/x-bad")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit on memory")
async def test_a_file_that_breaks_its_reader_costs_only_itself(site, crawl, bad_reader):
    actions = ["crash", "swell", "raise", "one", "two"]
    site.routes = {f"/{action}": bad_reader(action) for action in actions}
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url(), formats=["text"], max_concurrent_per_domain=1)
    assert crawled.outcomes == dict.fromkeys(["/crash", "/swell", "/raise"], "unreadable")
    assert "crashes the reader" in crawled.discards["/crash"]["reason"]
    assert crawled.discards["/swell"]["reason"] == "reading it needs more than 1024 MiB of memory"
    assert crawled.discards["/raise"]["reason"] == r"it is damaged: IndexError('off the \x1b end')"
    assert crawled.pages["/one"]["title"] == crawled.pages["/two"]["title"], "one process reads both"


async def test_a_reader_that_loops_is_ended(site, crawl, bad_reader, monkeypatch):
    monkeypatch.setattr(limits, "CONVERSION_SECONDS", 1)
    site["/"] = bad_reader("loop")
    crawled = await crawl(site.url())
    assert crawled.discards["/"]["reason"] == "reading it takes more than 1 s"
    assert converters() == []


async def test_idle_converters_end_and_come_back(site, crawl, bad_reader, monkeypatch):
    async def once_they_have_ended(hit):
        while converters():
            await asyncio.sleep(0.02)
        return bad_reader("two")

    monkeypatch.setattr(jobs, "_CONVERTERS_IDLE_SECONDS", 0.1)
    site["/"], site["/one"], site["/two"] = html("/one", "/two"), bad_reader("one"), once_they_have_ended
    crawled = await crawl(site.url(), formats=["text"], max_concurrent_per_domain=1)
    assert crawled.pages["/one"]["title"] != crawled.pages["/two"]["title"]


CONVERT_FOR_EVER = """
import asyncio, sys
from crawler.worker.converters import Converters
request = dict(body=b"loop " + sys.argv[1].encode(), content_type="", url="", max_bytes=1)
asyncio.run(Converters().convert(request | {"function": "tests.support.bad_readers:read"}))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it lasts until its own alarm")
def test_a_killed_worker_leaves_no_converter_behind(tmp_path):
    note = tmp_path / "pid"
    with psutil.Popen([sys.executable, "-c", CONVERT_FOR_EVER, note]) as worker:
        wait_until(lambda: note.exists() and note.read_text())
        converter = psutil.Process(int(note.read_text()))
        worker.kill()

    def has_ended():
        try:
            return converter.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, 30)
