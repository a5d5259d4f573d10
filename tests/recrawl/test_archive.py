"""What a crawl's archive holds for a replay tool. The last test needs pywb's `wayback` and `wb-manager`."""

import gzip
import shutil
import subprocess

import brotli
import httpx
import pytest
import zstandard
from warcio.archiveiterator import ArchiveIterator

import crawler
from tests.support.crawling import crawl_into, path_and_query
from tests.support.processes import free_port, wait_until
from tests.support.site import Reply, html, redirect, status

CODINGS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress}
REDIRECTS = {"/far": "/near", "/near": "/there", "/again": "/br", "/folder": "/folder/"}
PAGES = [*(f"/{coding}" for coding in CODINGS), "/there", "/folder/"]


def body_of(path):
    return f"<title>{path}</title><p>Café at {path}".encode()


@pytest.fixture(params=["crawled", "unchanged", "stale"])
async def archive(request, site, tmp_path):
    site["/"] = html("/gzip", "/br", "/zstd", "/far", "/again", "/folder")
    for path in PAGES:
        site[path] = Reply(body_of(path), content_type="text/html; charset=utf-8")
    for coding, encode in CODINGS.items():
        site.routes[f"/{coding}"].body = encode(body_of(f"/{coding}"))
        site.routes[f"/{coding}"].headers = {"Content-Encoding": coding}
    for path, target in REDIRECTS.items():
        site[path] = redirect(target, 301, Set_Cookie="secret=1")
    await crawl_into(tmp_path / "out", site.url(), formats=["warc"], max_retries=0)
    if request.param == "stale":
        site["/far"] = site["/zstd"] = status(403)
    if request.param != "crawled":
        await crawler.refresh(tmp_path / "out")
    return tmp_path / "out/archive.warc.gz"


def test_redirects_are_archived_and_only_gzip_stays_encoded(archive):
    found = {}
    with archive.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            if url := record.rec_headers["WARC-Target-URI"]:
                headers = record.http_headers
                assert headers["Content-Encoding"] in (None, "gzip") and not headers["Set-Cookie"]
                found[path_and_query(url)] = headers["Location"] or record.content_stream().read()
    del found["/"]
    assert found == REDIRECTS | {path: body_of(path) for path in PAGES}


@pytest.mark.skipif(not shutil.which("wayback"), reason="needs pywb on PATH")
def test_pywb_replays_every_page_and_redirect(archive, site, tmp_path):
    for arguments in (["init", "crawl"], ["add", "crawl", archive]):
        subprocess.run(["wb-manager", *arguments], cwd=tmp_path, check=True, capture_output=True)
    port = free_port()

    def replay(path, **settings):
        try:
            return httpx.get(
                f"http://127.0.0.1:{port}/crawl/mp_/{site.url(path)}", trust_env=False, **settings
            )
        except httpx.ConnectError:
            return None

    site.hits.clear()
    with subprocess.Popen(["wayback", "--bind", "127.0.0.1", "--port", str(port)], cwd=tmp_path) as server:
        try:
            wait_until(lambda: replay("/"))
            for path, final in [*zip(PAGES, PAGES, strict=True), ("/far", "/there"), ("/again", "/br")]:
                assert f"Café at {final}" in replay(path, follow_redirects=True).text
            assert "Café at /folder/" in replay("/folder", follow_redirects=True).text
            assert replay("/far").headers["location"].endswith("/near")
        finally:
            server.kill()
    assert site.hits == []
