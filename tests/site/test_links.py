"""Which links are followed, and how they are asked for."""

import gzip
import json

import lxml.html
import pytest

from crawler.visit import known_links
from tests.support.processes import SUITES
from tests.support.site import Reply, address, html, plain, redirect


async def test_links_resolve_as_in_a_browser(site, crawl):
    site.routes = {
        "/a/b/": Reply('<base href="/forum/"><base href="/second/"><a href=x>x</a>'),
        "/core/start/": html("../next/"),
        "/old": redirect("/new/dir/"),
        "/new/dir/": html("p"),
        "/broken": html("/before", "http://[oops", "mailto:a@b.c", "javascript:go()", "/after"),
        "/deep": Reply("<html>" + "<font>" * 300 + "<a href=/inside>i</a></html><a href=/outside>o</a>"),
        "/xhtml": Reply(
            '<?xml version="1.0" encoding="UTF-8"?><html xmlns="http://www.w3.org/1999/xhtml"><head>'
            '<title>Ünï</title><script src="s.js"/></head><body><a href="/from-xhtml">x</a></body></html>',
            content_type="application/xhtml+xml",
        ),
        "/odd": Reply(
            '<a href=" \n/spa\tced ">1</a><a href="\\back\\slash">2</a><A HREF=/q?a=1&copy=2&amp;b>3</A>'
            "<iframe src=/framed></iframe><map><area href=/area></map><!-- <a href=/comment> -->"
            '<script>"<a href=/script>"</script><a href="/a b/é">4</a>',
            content_type="text/html; charset=utf-8",
        ),
        "/meta": Reply('<meta content="0;url=/n" http-equiv="refresh">'),
        "/header": Reply("<p>Moved", headers={"Refresh": "3; URL='/m'"}),
    }
    starts = set(site.routes) - {"/new/dir/"}
    leaves = {"/forum/x", "/core/next/", "/new/dir/p", "/before", "/after", "/inside", "/outside", "/n", "/m"}
    leaves |= {
        "/from-xhtml",
        "/spaced",
        "/back/slash",
        "/q?a=1&copy=2&b",
        "/framed",
        "/area",
        "/a%20b/%C3%A9",
    }
    site.routes |= dict.fromkeys(leaves, html()) | {"/": html("/core/start", *sorted(starts))}
    crawled = await crawl(site.url())
    assert set(crawled.pages) == {"/", *starts, *leaves}
    assert crawled.outcomes == {"/core/start": "http_error"}
    assert crawled.pages["/xhtml"]["title"] == "Ünï"
    assert crawled.pages["/broken"]["link_count"] == 2


async def test_spellings_of_one_url_are_fetched_once_and_as_written(site, crawl):
    distinct = ["/i.php?/topic/1/", "/f.php?flag", "/Page", "/page", "/n?sid=7", "/n?sid=8", "/r?ref=main"]
    distinct += ["/r?ref=dev", "/s?b=2&a=1", "/a%2Fb", "/a/b", "/p?x=%7e&y=a+b|c[]", "/100%", "//two"]
    same = ["/d#a", "/d#b", "/d?utm_source=x", "/d;jsessionid=1F2E", "/%64", "/x/../d", "/s?a=1&b=2"]
    site["/"] = html(*map(site.url, distinct), *same)
    site.fallback = html()
    crawled = await crawl(site.url())
    assert sorted(site.paths()) == sorted(crawled.pages) == sorted(["/", "/d", *distinct])


async def test_twins_are_one_page_only_when_their_bodies_are_equal(site, crawl):
    site["/"] = html("/a/", "/a/index.html", "/b", "/b/", "/c/", "/c/index.html")
    site["/a/"] = site["/a/index.html"] = html(title="A", distinct=False)
    site["/c/"] = html(title="C")
    site["/b"] = site["/b/"] = html("kid", distinct=False)
    site["/c/index.html"] = site["/kid"] = site["/b/kid"] = html(title="Other")
    crawled = await crawl(site.url(), max_concurrent_per_domain=1)
    assert {path: each["duplicate_of"] for path, each in crawled.discards.items()} == {
        "/a/index.html": site.url("/a/"),
        "/b/": site.url("/b"),
    }
    assert set(crawled.pages) == {"/", "/a/", "/b", "/c/", "/c/index.html", "/kid", "/b/kid"}


async def test_nofollow_keeps_the_page_and_leaves_its_links(site, crawl):
    barred = ['<meta name="robots" content="nofollow">', '<META NAME=ROBOTS CONTENT="NOINDEX,NOFOLLOW">']
    barred += ["<meta name=robots content=none>", "<meta name=mybot content=nofollow>", "nofollow"]
    barred += ["MyBot: noindex, nofollow", "max-snippet: 5, nofollow"]
    free = [
        "<meta name=otherbot content=nofollow>",
        "otherbot: nofollow",
        "noindex",
        "max-image-preview:none",
    ]
    cases = [*barred, *free]
    for number, case in enumerate(cases):
        markup, headers = (case, {}) if case.startswith("<") else ("", {"X-Robots-Tag": case})
        site[f"/{number}"] = Reply(f"{markup}<a href=/behind/{number}>x</a>", headers=headers)
    site["/"], site.fallback = html(*site.routes), html()
    crawled = await crawl(site.url(), user_agents=["MyBot (+https://example.com/about)"])
    assert [case for number, case in enumerate(cases) if f"/behind/{number}" in crawled.pages] == free
    assert (len(crawled.pages), crawled.status.skipped) == (1 + len(cases) - 4 + len(free), {"nofollow": 7})
    assert crawled.status.discards == {"noindex": 4}


async def test_endless_sites_end(site, crawl):
    async def endless(hit):
        return html(f"/c?y={int(hit.path[5:]) + 1}") if hit.path.startswith("/c?y=") else html("p/q/")

    site.fallback = endless
    crawled = await crawl(site.url("/c?y=0"), site.url("/t/"))
    assert (crawled.status.stop_reason, crawled.status.skipped) == ("max_depth", {"depth": 1})
    assert crawled.pages["/c?y=25"]["depth"] == 25
    assert crawled.outcomes == {"/t/p/q/p/q/p/q/": "trap"}
    assert "/t/p/q/p/q/p/q/" not in site.paths()


@pytest.mark.skipif(not SUITES.exists(), reason="needs the suites")
async def test_real_pages_are_stored_with_their_titles_and_links(site, crawl):
    files = sorted((SUITES / "pages/html").glob("*.gz"))
    bodies = {f"/{file.name[:12]}": gzip.decompress(file.read_bytes()) for file in files}
    site.routes = {
        path: Reply(body, content_type="text/html; charset=utf-8") for path, body in bodies.items()
    }
    site["/robots.txt"] = plain("")
    crawled = await crawl(*map(site.url, bodies), max_depth=0)
    assert len(crawled.pages) == len(json.loads((SUITES / "pages/ground-truth.json").read_bytes())) == 91
    for page, graph in zip(crawled.page_lines, crawled.graph_lines, strict=True):
        body = bodies[page["url"][-13:]]
        tree = lxml.html.document_fromstring(body, parser=lxml.html.HTMLParser(encoding="utf-8"))
        assert page["html"] == body.decode(errors="replace").lstrip("\ufeff")
        assert page["title"].split() == tree.findtext(".//title").split()
        hrefs = tree.xpath("//a[not(ancestor::template or ancestor::noscript)]/@href")
        plain_links = {href for href in hrefs if href.startswith("https://") and href[8:].count("/") > 1}
        plain_links = {href for href in plain_links if all(c.islower() or c in ":/.-" for c in href)}
        assert {href for href in plain_links if href.isascii()} <= set(graph["outlinks"])
        assert page["link_count"] == len(graph["outlinks"]) > 0


@pytest.mark.parametrize("most_scope_keys", [2000, 0], ids=["by the worker", "by the frontier"])
async def test_each_skipped_link_is_counted_once_under_its_first_rule(
    site, crawl, monkeypatch, most_scope_keys
):
    monkeypatch.setattr(known_links, "_MOST_SCOPE_KEYS", most_scope_keys)
    outside = [f"http://elsewhere.invalid/{number}.png" for number in range(2500)]
    other_seeds = site.url("/found", address(1))
    site["/"], site["/b"] = html("/a", "/b"), html(*outside[:5], "/deeper", "/x.zip")
    site["/a"] = html(*outside, "/", "/deeper", "/d%65eper", "/x.zip", "/logout", other_seeds)
    site["/alone"] = html()
    crawled = await crawl(site.url(), site.url("/alone", address(1)), max_depth=1)
    assert crawled.status.skipped == {"scope": 2500, "depth": 2, "binary": 1, "action": 1}
