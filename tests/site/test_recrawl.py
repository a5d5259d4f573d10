"""--since."""

import gzip
import re
import zlib
from pathlib import Path

import pytest

import crawler
from crawler.output.read.reader import read
from tests.support.crawling import QUICK, crawl_into, path_and_query
from tests.support.processes import lines
from tests.support.site import Reply, address, hang_up, html, redirect, status
from tests.support.sitemaps import urlset

MANUAL = Path("/usr/share/doc/python3.11/html")


def serve(site, bodies):
    """Serve the dictionary as it stands, with validators."""

    async def handle(hit):
        if (body := bodies.get(hit.path)) is None:
            return status(404)
        tag = f'"{zlib.crc32(body.encode())}"'
        code = 304 if hit.headers.get("if-none-match") == tag else 200
        return Reply(body, code, {"ETag": tag}, "text/html; charset=utf-8")

    site.fallback = handle
    return bodies


def small_site(site):
    return serve(
        site,
        {
            "/": html("/a", "/b").body,
            "/a": html("/c").body,
            "/b": html(text="B").body,
            "/c": html(text="C").body,
        },
    )


def changes(folder):
    found = [(path_and_query(each["url"]), each["change"]) for each in read(folder, "changes")]
    assert len(found) == len(dict(found))
    return dict(found)


def stale(crawled):
    return sorted(path for path, page in crawled.pages.items() if page.get("stale"))


def downloaded(site):
    """Since the last call."""
    hits, site.hits = site.hits, []
    return sorted(hit.path for hit in hits if hit.status == 200)


@pytest.mark.skipif(not MANUAL.exists(), reason="needs the Python manual")
async def test_the_python_manual(site, tmp_path):
    bodies = serve(
        site, {f"/{path.relative_to(MANUAL)}": path.read_text() for path in MANUAL.rglob("*.html")}
    )
    first = await crawl_into(tmp_path / "1", site.url("/index.html"))
    library = sorted(path for path in first.pages if path.startswith("/library/"))
    edited, deleted, new = library[::25][:10], library[7:10], ["/new0.html", "/new1.html"]
    for number, path in enumerate(edited):
        link = f'<a href="{new[number]}">news</a>' if number < 2 else ""
        bodies[path] = bodies[path].replace("</h1>", f"</h1><p>A further sentence. {link}</p>", 1)
    for path in deleted:
        del bodies[path]
    bodies |= {path: html(text=path).body for path in new}
    downloaded(site)

    second = await crawl_into(tmp_path / "2", site.url("/index.html"), since=first.folder)
    assert changes(second.folder) == dict.fromkeys(edited, "changed") | dict.fromkeys(
        new, "added"
    ) | dict.fromkeys(deleted, "removed")
    assert downloaded(site) == sorted(edited + new)
    assert {path: page["html"] for path, page in second.pages.items()} == {
        path: bodies[path] for path in {*first.pages, *new} - {*deleted}
    }

    for path, body in bodies.items():
        bodies[path] = re.sub(r"Last updated on [^.]*", "Last updated on March 9, 2031", body)
    third = await crawl_into(tmp_path / "3", since=second.folder)
    assert len(downloaded(site)) == len(first.pages) - 3
    assert (changes(third.folder), set(third.pages)) == ({}, set(second.pages))


async def test_an_outage_or_a_limit_removes_nothing(site, tmp_path):
    site["/start"] = redirect(site.url("/", address(0)))
    bodies, options = small_site(site), {"allow_private_addresses": True, "max_retries": 0}
    first = await crawl_into(tmp_path / "1", site.url("/start"), **options)
    limited = await crawl_into(tmp_path / "limited", since=first.folder, max_pages=2, **options)
    assert (stale(limited), changes(limited.folder)) == (["/b", "/c"], {})

    site["/robots.txt"] = hang_up
    down = await crawl_into(tmp_path / "down", since=first.folder, **options)
    assert (stale(down), changes(down.folder)) == (sorted(first.pages), {})

    del site.routes["/robots.txt"], bodies["/c"]
    back = await crawl_into(tmp_path / "back", since=down.folder, **options)
    assert (set(back.pages), changes(back.folder)) == ({"/start", "/a", "/b"}, {"/c": "removed"})
    assert stale(back) == []


@pytest.mark.parametrize(
    "options",
    [
        {"compress": True, "rotate_bytes": 200},
        {"formats": ["markdown"]},
        {"formats": ["warc"]},
        {"no_store": True},
    ],
    ids=["compressed", "markdown", "warc", "no-store"],
)
async def test_a_recrawl_is_whole_and_can_be_recrawled(site, tmp_path, options):
    async def run(name, **more):
        await crawler.Engine(
            QUICK | options | more | {"seeds": site.url(), "output_dir": tmp_path / name}
        ).run()
        return {path_and_query(page["url"]): page for page in read(tmp_path / name, "pages")}

    bodies = small_site(site)
    first = await run("1")
    bodies["/b"] = html(text="Rewritten").body
    downloaded(site)
    second = await run("2", since=tmp_path / "1")
    assert (changes(tmp_path / "2"), downloaded(site)) == ({"/b": "changed"}, ["/b"])
    assert second == first | {"/b": second["/b"]}
    assert await run("3", since=tmp_path / "2") == second
    assert (changes(tmp_path / "3"), downloaded(site)) == ({}, [])
    if options.get("formats") == ["warc"]:
        archive = b"".join(gzip.decompress(path.read_bytes()) for path in (tmp_path / "3").glob("*.warc.gz"))
        assert [archive.count(body.encode()) for body in bodies.values()] == [1] * 4


async def test_redirects_twins_dates_sitemaps_and_headers_carry_over(site, tmp_path):
    async def dated(hit):
        when = "Sun, 06 Nov 1994 08:49:37 GMT"
        return Reply(
            "<p>Dated", 304 if hit.headers.get("if-modified-since") == when else 200, {"Last-Modified": when}
        )

    serve(site, {"/": "<p>Home", "/d/": "<p>D", "/d/index.html": "<p>D", "/new": "<p>New"})
    site["/old"], site["/dated"] = redirect("/new"), dated
    site["/sitemap.xml"] = urlset(*map(site.url, ["/d/", "/d/index.html", "/old", "/dated"]))
    options = {"sitemaps": True, "max_depth": 0, "headers": {"X-Key": "1"}, "max_concurrent_per_domain": 1}
    first = await crawl_into(tmp_path / "1", site.url(), **options)
    downloaded(site)
    second = await crawl_into(tmp_path / "2", since=first.folder, **options)
    assert all("x-key" in hit.headers for hit in site.hits)
    assert (changes(second.folder), second.pages) == ({}, first.pages)
    assert downloaded(site) == ["/d/index.html", "/sitemap.xml"]


async def test_other_formats_mean_that_nothing_is_carried(site, tmp_path):
    small_site(site)
    first = await crawl_into(tmp_path / "1", site.url())
    second = await crawl_into(tmp_path / "2", since=first.folder, formats=["text"])
    assert (second.pages["/b"]["text"].strip(), changes(second.folder)) == ("B", {})


async def test_enqueue_since_with_a_sink(site, cluster, tmp_path):
    bodies = small_site(site)
    first = await crawl_into(tmp_path / "1", site.url())
    bodies["/a"], bodies["/d"] = html("/c", "/d").body, html().body
    del bodies["/b"]
    downloaded(site)
    cluster.start("worker")
    cluster.run("enqueue", "--since", first.folder, "--min-delay-seconds=0", "--render=http")
    cluster.run("sink", "-o", "out", "--until-done")
    assert changes(tmp_path / "out/default") == {"/a": "changed", "/b": "removed", "/d": "added"}
    assert (len(lines(tmp_path / "out/default/pages.jsonl")), downloaded(site)) == (4, ["/a", "/d"])
