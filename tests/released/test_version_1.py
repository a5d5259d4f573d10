"""What the release of format version 1 stored still opens, resumes and recrawls. make.py wrote the fixtures.

These tests use only the command and the public library, so that they outlive any change inside.
"""

import gzip
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import zstandard

import crawler
from tests.api.servers import serve, stop
from tests.released.sites import NUMBERED, FixedSite
from tests.support.processes import RedisServer
from tests.support.site import status

FIXTURES = Path(__file__).parent / "v1"
SAME_OPTIONS = ("--min-delay-seconds", 0, "--format", "html", "--format", "markdown")


@pytest.fixture
def site(request, tmp_path):
    """The site of the fixture that the test names, which is unpacked in the test's folder."""
    with tarfile.open(FIXTURES / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with FixedSite(request.param) as running:
        yield running


def released(name):
    return pytest.mark.parametrize("site", [name], indirect=True)


def records(folder, stream):
    """Every line of a stream, in any layout."""
    found = []
    for path in sorted(folder.glob(f"{stream}*.jsonl*")):
        with zstandard.open(path) if path.suffix == ".zst" else path.open("rb") as file:
            found += map(json.loads, file.read().splitlines())
    return found


def urls(folder, stream="pages"):
    return sorted(record["url"] for record in records(folder, stream))


def changes(folder, site):
    return sorted(
        (each["url"].removeprefix(site.home), each["change"]) for each in records(folder, "changes")
    )


def why(cli, url, folder):
    return json.loads(cli.run("why", url, "-o", folder, "--json").stdout)["state"]


def check_opens(cli, site, folder):
    """The commands that only read see every stored page, and leave the output as it was."""
    before = {path: path.read_bytes() for path in folder.glob("*.jsonl*")}
    stored = urls(folder)
    assert 0 < len(stored) < len(site.pages)
    assert json.loads(cli.run("stats", folder, "--json").stdout)["pages"] == len(stored)
    assert why(cli, site.home + NUMBERED[0], folder) == "stored"
    assert why(cli, site.home + NUMBERED[-1], folder) == "waiting"
    cli.run("export", folder, "--markdown", "exported")
    exported = [path.read_text() for path in cli.folder.glob("exported/**/*.md")]
    assert len(exported) == len(stored)
    assert any("Edition 1 of /page/0, café." in text for text in exported)
    assert {path: path.read_bytes() for path in folder.glob("*.jsonl*")} == before
    assert site.hits == []


def check_whole(site, folder):
    """Each page is there once, in the formats that the crawl was started with."""
    assert urls(folder) == urls(folder, "link_graph") == site.pages
    for page in records(folder, "pages"):
        assert "café" in page["html"] and "café" in page["markdown"]
        assert page["final_url"] == page["url"].replace("/moved", "/target")
    discards = sorted((each["url"], each["outcome"]) for each in records(folder, "discarded"))
    assert discards == [(f"{site.home}/missing", "http_error"), (f"{site.home}/private", "robots_disallowed")]


def check_recrawls(cli, site, folder, *options):
    """A recrawl downloads only the page that changed, and ends up with them all."""
    site.serve_page(NUMBERED[2], edition=3)
    site.hits.clear()
    cli.run("crawl", "--since", folder, "-o", "again", *SAME_OPTIONS, *options)
    check_whole(site, cli.folder / "again")
    assert changes(cli.folder / "again", site) == [(NUMBERED[2], "changed")]
    assert [hit.path for hit in site.hits if hit.status == 200 and hit.path != "/robots.txt"] == [NUMBERED[2]]


@released("killed")
def test_a_killed_crawl(site, cli):
    out = cli.folder / "out"
    check_opens(cli, site, out)
    before = cli.status("-o", out)
    assert (before["status"], before["pages"], before["discovered"]) == ("running", 9, 21)
    written = (out / "pages.jsonl").read_bytes()

    cli.run("crawl", *site.seeds, "-o", out, *SAME_OPTIONS)
    check_whole(site, out)
    assert (out / "pages.jsonl").read_bytes().startswith(written)
    # Neither the results that waited in Redis nor the redirect's first hop are fetched again.
    assert sorted(site.paths()) == sorted(["/flaky", "/target", "/deep", *NUMBERED[8:]])
    after = cli.status("-o", out)
    assert (after["status"], after["pages"], after["queued"], after["in_flight"]) == ("completed", 20, 0, 0)
    check_recrawls(cli, site, out)


@released("killed")
async def test_the_library_resumes_a_killed_crawl(site, tmp_path):
    out = tmp_path / "out"
    written = urls(out)
    yielded = [page.url async for page in crawler.crawl(site.seeds, output_dir=out)]
    assert len(yielded) == len(set(yielded))
    assert sorted({*written, *yielded}) == site.pages
    check_whole(site, out)


@released("parts")
def test_compressed_parts(site, cli):
    out = cli.folder / "out"
    check_opens(cli, site, out)
    assert cli.status("-o", out)["stop_reason"] == "max_pages"
    finished = {path: path.read_bytes() for path in out.glob("*-0*")}
    cli.run("crawl", "--since", out, "-o", "early", *SAME_OPTIONS, "--format", "warc", "--max-pages", 100)
    check_whole(site, cli.folder / "early")

    cli.run("crawl", "--resume", "-o", out, "--max-pages", 100)
    check_whole(site, out)
    assert {path: path.read_bytes() for path in finished} == finished
    assert not list(out.glob("*.open-*")) and not list(out.glob("*.jsonl"))
    check_recrawls(cli, site, out, "--format", "warc")
    for folder in (out, cli.folder / "again"):
        archive = b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("archive*.warc.gz"))
        targets = re.findall(r"WARC-Target-URI: (\S+)", archive.decode())
        assert all(targets.count(page["final_url"]) == 1 for page in records(folder, "pages"))


@pytest.fixture
def old_cluster(site, cli):
    """`cli`, pointed at a Redis that was started on the fixture's data."""
    server = RedisServer()
    shutil.copytree(cli.folder / "redis", server.folder, dirs_exist_ok=True)
    with server:
        cli.env["CRAWLER_REDIS_URL"] = server.url
        yield cli


@released("cluster")
def test_a_cluster(site, old_cluster):
    cli, news = old_cluster, old_cluster.folder / "out/news"
    check_opens(cli, site, news)
    before = cli.status("news")
    assert (before["status"], before["pages"], before["discovered"]) == ("running", 9, 21)

    cli.start("worker")
    cli.run("sink", "-o", "out", "--until-done")
    check_whole(site, news)
    assert sorted(site.paths()) == sorted(["/flaky", "/target", "/deep", *NUMBERED[8:]])
    assert cli.status("news")["status"] == "completed"
    check_recrawls(cli, site, news)


@released("cluster")
def test_an_api_key(site, old_cluster):
    cli = old_cluster
    (account,) = json.loads(cli.run("keys", "list", "--json").stdout)
    assert (account["name"], account["credits"]) == ("released", 500)

    cli.start("worker")
    api = serve(cli, "--allow-private-addresses", "--min-delay-seconds", 0)
    assert api.post("/v2/scrape", json={"url": site.home}).status_code == 401
    api.headers["Authorization"] = "Bearer " + json.loads((cli.folder / "key.json").read_text())["key"]
    assert "café" in api.post("/v2/scrape", json={"url": site.home}).text
    stop(api)
    assert json.loads(cli.run("keys", "list", "--json").stdout)[0]["credits"] == 499


@released("recrawl")
def test_a_killed_recrawl(site, cli):
    out = cli.folder / "out"
    for path in (NUMBERED[1], NUMBERED[14]):
        site.serve_page(path, edition=2)
    check_opens(cli, site, out)

    cli.run("crawl", *site.seeds, "--since", "previous", "-o", out, *SAME_OPTIONS)
    check_whole(site, out)
    assert changes(out, site) == [(NUMBERED[1], "changed"), (NUMBERED[14], "changed")]
    assert [hit.path for hit in site.hits if hit.status == 200 and hit.path != "/robots.txt"] == [
        NUMBERED[14]
    ]
    check_recrawls(cli, site, out)


@released("recrawl")
def test_a_recrawl_compares_content_with_the_stored_hashes(site, cli):
    """A page that is sent again with other markup, and the same words, has not changed."""
    for path in NUMBERED:
        site[path] = with_a_comment(site.routes[path])
    site[NUMBERED[3]] = status(404)
    cli.run("crawl", "--since", "previous", "-o", "again", *SAME_OPTIONS)
    assert changes(cli.folder / "again", site) == [(NUMBERED[3], "removed")]


def with_a_comment(route):
    async def handle(hit):
        hit.headers.pop("if-none-match", None)
        reply = await route(hit)
        reply.body += "<!-- served again -->"
        return reply

    return handle
