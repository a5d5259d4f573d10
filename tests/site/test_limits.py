"""Each fixed limit gives the outcome that docs/limits.md names, and input just inside it passes."""

import gzip

from crawler import limits
from crawler.sitefiles import sitemap_xml
from tests.support.processes import lines
from tests.support.site import Reply, address, html, plain, redirect
from tests.support.sitemaps import index, urlset


def stacked(layers):
    body = b"<p>Page"
    for _ in range(layers):
        body = gzip.compress(body)
    return Reply(body, headers={"Content-Encoding": ",".join(["gzip"] * layers)})


async def test_limits_on_a_response(site, crawl):
    async def countdown(hit):
        name, _, left = hit.path.partition("?")
        return redirect(f"{name}?{int(left) - 1}") if int(left) else html()

    site.routes = {
        "/fits/codings": stacked(5),
        "/codings": stacked(6),
        "/fits/header": Reply("<p>", headers={"X": "x" * (limits.HEADER_BYTES - 10)}),
        "/header": Reply("<p>", headers={"X": "x" * (limits.HEADER_BYTES + 10)}),
        "/fits/headers": Reply("<p>", headers=[("X", "x")] * (limits.HEADER_COUNT - 5)),
        "/headers": Reply("<p>", headers=[("X", "x")] * (limits.HEADER_COUNT + 5)),
        "/location": redirect("/" + "x" * limits.URL_LENGTH),
    }
    paths = [*site.routes, f"/fits/hops?{limits.REDIRECTS}", f"/hops?{limits.REDIRECTS + 1}"]
    site["/robots.txt"], site.fallback = plain(""), countdown
    crawled = await crawl(*(site.url(path, address(n)) for n, path in enumerate(paths)), max_retries=0)
    assert set(crawled.pages) == {path for path in paths if path.startswith("/fits")}
    assert crawled.outcomes == {
        **dict.fromkeys(("/codings", "/header", "/headers"), "connection_error"),
        "/location": "redirect_out_of_scope",
        "/hops?21": "too_many_redirects",
    }


async def test_limits_on_links(site, crawl):
    deep, deeper = ("".join(f"/s{n}" for n in range(segments)) for segments in (48, 49))
    longest = site.url("/").ljust(limits.URL_LENGTH, "x")
    repeats = (f"/?utm_source={number}" for number in range(limits.LINKS_PER_PAGE - 5))
    site["/"], site.fallback = html(deep, deeper, longest, longest + "x", *repeats, "/last", "/over"), html()
    crawled = await crawl(site.url(), no_store=True)
    assert set(crawled.pages) == {"/", deep, "/last", longest.removeprefix(site.url(""))}
    assert (crawled.outcomes, crawled.status.skipped) == (
        {deeper: "trap"},
        {"url_length": 1, "link_limit": 1},
    )


async def test_limits_on_sitemaps(site, crawl, monkeypatch):
    monkeypatch.setattr(sitemap_xml, "_MAX_NODES", 1000)
    monkeypatch.setattr(limits, "SITEMAP_ENTRIES", 5)
    monkeypatch.setattr(limits, "SITEMAP_BYTES", limits.MIB)
    site.routes = {f"/{level}.xml": index(site.url(f"/{level + 1}.xml")) for level in range(1, 9)} | {
        "/sitemap.xml": index(
            *map(site.url, ["/1.xml", "/long.xml", "/big.xml", "/big.xml.gz", "/tags.xml"])
        ),
        "/tags.xml": plain("<urlset>" + "<a/>" * 2000),
        "/long.xml": urlset(*(site.url(f"/p{number}") for number in range(6))),
        "/big.xml": plain(" " * 2 * limits.MIB),
        "/big.xml.gz": plain(gzip.compress(urlset(site.url("/q")).body.encode() + b" " * 2 * limits.MIB)),
    }
    site.fallback = html()
    crawled = await crawl(site.url(), sitemaps=True)
    assert set(crawled.pages) == {"/", "/p0", "/p1", "/p2", "/p3", "/p4", "/q"}
    assert {
        each["url"]: each["error"] for each in lines(crawled.folder / "sitemaps.jsonl") if each["error"]
    } == {
        site.url("/5.xml"): "its sitemaps are nested more than 5 deep",
        site.url("/long.xml"): "more than 5 entries",
        site.url("/tags.xml"): "far more markup than a sitemap can need",
        site.url("/big.xml"): "too_large: the body is over the limit of 1048576 bytes",
        site.url("/big.xml.gz"): "larger than 1 MiB",
    }
