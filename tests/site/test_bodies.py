"""Odd responses on a real socket."""

import asyncio
import gzip
import hashlib
import zlib

import brotli
import zstandard

from tests.support.network import raw
from tests.support.site import Reply, address, cut_short, hang, html, in_turn, plain, trickle

PAGE = b"<title>Whole</title>"
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"


def coded(coding, body):
    return Reply(body, headers={"Content-Encoding": coding})


def dripped(response):
    async def handle(hit):
        for byte in response:
            hit.writer.write(bytes([byte]))
            await asyncio.sleep(0.001)

    return handle


async def crawl_routes(site, crawl, routes, **options):
    """Each on a domain of its own, so that one's failures do not slow another."""
    site.routes = routes
    return await crawl(*(site.url(path, address(n)) for n, path in enumerate(routes)), **options)


async def test_what_a_browser_shows_is_stored(site, crawl):
    routes = {
        "/gzip": coded("gzip", gzip.compress(PAGE)),
        "/deflate": coded("deflate", zlib.compress(PAGE)),
        "/br": coded("br", brotli.compress(PAGE)),
        "/zstd": coded("zstd", zstandard.compress(PAGE)),
        "/stacked": coded("gzip, BR", brotli.compress(gzip.compress(PAGE))),
        "/unknown-coding": coded("UTF-8", PAGE),
        "/big-header": Reply(PAGE, headers={"Content-Security-Policy": "x" * 12_000}),
        "/latin-header": Reply(PAGE, headers={"X-Name": b"caf\xe9", "X-Other": "é"}),
        "/no-type": Reply(PAGE, content_type=None),
        "/two-types": Reply(PAGE, headers={"Content-Type": "text/plain"}),
        "/203": Reply(PAGE, 203),
        "/chunked": raw(
            OK + b"Transfer-Encoding: chunked\r\n\r\n14;x=1\r\n" + PAGE + b"\r\n0\r\nA: b\r\n\r\n"
        ),
        "/both-framings": raw(
            OK + b"Transfer-Encoding: chunked\r\nContent-Length: 3\r\n\r\n14\r\n" + PAGE + b"\r\n0\r\n\r\n"
        ),
        "/two-lengths": raw(OK + b"Content-Length: 20\r\nContent-Length: 20\r\n\r\n" + PAGE),
        "/surplus": raw(OK + b"Content-Length: 20\r\n\r\n" + PAGE + b"\r\nmore"),
        "/old": raw(b"HTTP/1.0 200\nContent-Type: text/html\n\n" + PAGE),
        "/folded": raw(OK + b"X-Long: a\r\n b\r\n\r\n" + PAGE),
        "/spaced-name": raw(OK + b"X-Name : a\r\n\r\n" + PAGE),
        "/odd-name": raw(OK + b"Bad Name: a\r\n\r\n" + PAGE),
        "/control": raw(OK + b"X-Name: a\x01b\r\n\r\n" + PAGE),
        "/hints": raw(b"HTTP/1.1 103 Early Hints\r\nLink: </s.css>\r\n\r\n" + OK + b"\r\n" + PAGE),
        "/listed-lengths": raw(OK + b"Content-Length: 20, 20\r\n\r\n" + PAGE),
        "/no-colon": raw(OK + b"Warning from a script\r\n\r\n" + PAGE),
        "/dripped": dripped(
            b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 20\r\n\r\n" + PAGE + b"!"
        ),
        "/cut-once": in_turn(cut_short, Reply(PAGE)),
    }
    crawled = await crawl_routes(site, crawl, routes)
    assert {path: each["reason"] for path, each in crawled.discards.items()} == {}
    assert {page["html"] for page in crawled.page_lines} == {PAGE.decode()}
    assert len(crawled.pages["/big-header"]["headers"]["content-security-policy"]) == 12_000


async def test_bytes_past_the_stated_length_do_not_spoil_the_next_response(site, crawl):
    async def surplus(hit):
        hit.writer.write(Reply().head(len(PAGE)) + PAGE + b"<!-- cached -->")
        await hang(hit)

    site.fallback = surplus
    crawled = await crawl(site.url("/a"), site.url("/b"), max_retries=0, max_concurrent_per_domain=1)
    assert [page["html"] for page in crawled.page_lines] == [PAGE.decode()] * 2


async def test_legacy_encodings_survive_a_stray_byte(site, crawl):
    texts = {"shift_jis": "日本語のページ", "gbk": "中文网页"}
    for name, text in texts.items():
        body = f"<meta charset={name}><title>{text}</title>".encode(name) + b"\xff <a href='/after?q="
        site[f"/{name}"] = Reply(body + text[0].encode(name) + b"'>a</a>")
    site.fallback = html()
    crawled = await crawl(*(site.url(f"/{name}") for name in texts))
    assert {name: crawled.pages[f"/{name}"]["title"] for name in texts} == texts
    assert {"/after?q=%93%FA", "/after?q=%D6%D0"} < set(crawled.pages)


def never_ending(code, content_type):
    async def handle(hit):
        hit.writer.write(Reply(status=code, content_type=content_type).head(None) + b"data")
        await hang(hit)

    return handle


async def test_bad_bodies_get_their_outcome(site, crawl):
    bomb = zstandard.ZstdCompressor().compressobj()
    cases = {
        "/trickle": (trickle, "timeout"),
        "/hang": (hang, "timeout"),
        "/bomb": (
            coded("zstd", b"".join(bomb.compress(bytes(2**20)) for _ in range(500)) + bomb.flush()),
            "too_large",
        ),
        "/over": (Reply(b" " * 50_001), "too_large"),
        "/over-unannounced": (raw(OK + b"\r\n" + b" " * 50_001), "too_large"),
        "/cut": (cut_short, "connection_error"),
        "/cut-chunks": (
            raw(OK + b"Transfer-Encoding: chunked\r\n\r\n14\r\n" + PAGE + b"\r\n"),
            "connection_error",
        ),
        "/cut-gzip": (coded("gzip", gzip.compress(PAGE)[:-12]), "connection_error"),
        "/lengths-differ": (
            raw(OK + b"Content-Length: 9\r\nContent-Length: 20\r\n\r\n" + PAGE),
            "connection_error",
        ),
        "/not-http": (raw(b"SSH-2.0-Server\r\n"), "connection_error"),
        "/json": (plain("{}" * 100_000, "application/json"), "not_html"),
        "/events": (never_ending(200, "text/event-stream"), "not_html"),
        "/endless-404": (never_ending(404, "text/html"), "http_error"),
        "/cut-404": (raw(b"HTTP/1.1 404 No\r\nContent-Length: 99\r\n\r\n"), "http_error"),
    }
    routes = {path: route for path, (route, _) in cases.items()} | {"/exact": Reply(b" " * 50_000)}
    crawled = await crawl_routes(site, crawl, routes, timeout_seconds=2, max_retries=0, max_body_bytes=50_000)
    assert crawled.outcomes == {path: outcome for path, (_, outcome) in cases.items()}
    assert list(crawled.pages) == ["/exact"]


async def test_follow_binary_saves_files_by_their_hash(site, crawl):
    pdf = b"%PDF-1.7\n\xff\x00"
    site["/"], site["/x.png"] = (
        html("/a.pdf", "/download?id=../1", "/x.png"),
        Reply(b"\x89PNG", content_type=None),
    )
    site["/a.pdf"] = site["/download?id=../1"] = plain(pdf, "application/pdf")
    crawled = await crawl(site.url(), follow_binary=True)
    digest = hashlib.sha256(pdf).hexdigest()
    name = f"files/{digest[:2]}/{digest}.pdf"
    assert crawled.pages["/a.pdf"]["file"] == crawled.pages["/download?id=../1"]["file"] == name
    assert (crawled.folder / name).read_bytes() == pdf
    assert sorted(path.suffix for path in crawled.folder.glob("files/*/*")) == [".pdf", ".png"]


async def test_no_store_keeps_the_graph_and_no_content(site, crawl):
    site["/"], site["/a.pdf"] = html("/a.pdf", title="Home", text="Prose"), plain("Prose", "application/pdf")
    crawled = await crawl(site.url(), no_store=True, follow_binary=True, formats=["html", "markdown", "warc"])
    assert (crawled.pages["/"]["title"], crawled.graph_lines[0]["outlinks"]) == ("Home", [site.url("/a.pdf")])
    assert "/a.pdf" in crawled.pages and "Prose" not in str(crawled.page_lines)
    assert not any(
        b"Prose" in gzip.decompress(path.read_bytes()) for path in crawled.folder.glob("*.warc.gz")
    )
    assert not list(crawled.folder.glob("files/*/*"))


async def test_markdown_keeps_spaces_cells_and_nesting(site, crawl):
    site["/"] = Reply(
        "<pre><span>FROM</span><span> </span><span>x</span></pre><ul><li>a<ul><li>b</ul></ul>"
        "<table><tr><th>k<th>v<tr><td>1<td>2</table>"
    )
    page = (await crawl(site.url(), formats=["markdown"])).pages["/"]
    assert all(part in page["markdown"] for part in ("\nFROM x\n", "- a\n  - b", "| 1 | 2 |"))
    assert "html" not in page
