"""--sitemaps."""

import asyncio
import gzip

import crawler
from tests.support.crawling import QUICK
from tests.support.processes import lines
from tests.support.site import Reply, address, html, plain, redirect, slow, status
from tests.support.sitemaps import index, urlset


async def test_every_kind_of_sitemap_is_read_once_and_politely(site, crawl):
    def packed(path):
        return gzip.compress(urlset(site.url(path)).body.encode())

    coded = {"Content-Encoding": "gzip"}
    site.routes = {
        "/file.xml.gz": Reply(packed("/1"), content_type="application/gzip"),
        "/coded.xml.gz": Reply(packed("/2"), headers=coded, content_type="text/xml"),
        "/both.xml.gz": Reply(gzip.compress(packed("/3")), headers=coded, content_type="application/gzip"),
        "/loose.xml": plain("\n" + urlset(f"\n  {site.url('/4')}\n").body),
        "/list.txt": plain(f"{site.url('/5')}\r\n{site.url('/out', address(0))}\r\n{site.url('/a.pdf')}"),
        "/feed": plain(f"<rss><channel><item><link>{site.url('/6')}</link></item></channel></rss>"),
        "/missing.xml": status(404),
        "/forbidden.xml": urlset(site.url("/never")),
    }
    site["/index.xml"] = index(*map(site.url, ["/index.xml", *site.routes]), site.url("/s.xml", address(0)))
    site["/sitemap.xml"] = redirect("/index.xml", 301)
    sitemaps = list(site.routes)
    site["/robots.txt"] = plain(f"User-agent: *\nDisallow: /forbidden\nSitemap: {site.url('/index.xml')}")
    site["/"], site.fallback = html("/1"), html()
    crawled = await crawl(site.url(), sitemaps=True, min_delay_seconds=0.04)
    assert {path: page["depth"] for path, page in crawled.pages.items()} == {"/": 0} | {
        f"/{number}": 1 for number in range(1, 7)
    }
    assert sorted(site.paths()) == sorted({*sitemaps, *crawled.pages} - {"/forbidden.xml"})
    assert min(site.gaps()) >= 0.04 * 0.75
    assert crawled.status.skipped == {"scope": 1, "binary": 1}
    errors = {
        each["url"]: each["error"] for each in lines(crawled.folder / "sitemaps.jsonl") if each["error"]
    }
    assert errors == {
        site.url("/missing.xml"): "http_error: HTTP 404",
        site.url("/forbidden.xml"): "robots_disallowed: robots.txt forbids it",
    }


async def test_sitemaps_are_read_when_robots_txt_is_ignored_or_the_seed_is_gone(site, crawl):
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /\nCrawl-delay: 100\nSitemap: /named.xml")
    site["/named.xml"], site["/sitemap.xml"] = urlset(site.url("/a")), urlset(site.url("/b"))
    site["/a"] = site["/b"] = html()
    assert set((await crawl(site.url(), sitemaps=True, ignore_robots=True)).pages) == {"/a", "/b"}


async def test_sitemaps_wait_for_the_end_of_a_seeds_redirects(site, crawl):
    old, middle, new = map(address, range(3))
    site[old, "/"] = redirect(site.url("/", middle))
    site[middle, "/"] = slow(0.3, redirect(site.url("/", new)))
    site["/robots.txt"] = plain(f"Sitemap: {site.url('/s.xml', new)}")
    site["/s.xml"], site[old, "/sitemap.xml"] = urlset(site.url("/new", new)), urlset(site.url("/old", old))
    site[new, "/"] = site["/new"] = site["/old"] = html()
    crawled = await crawl(site.url("/", old), sitemaps=True, allow_private_addresses=True)
    assert (crawled.final_paths, site.paths(middle)) == (["/", "/new", "/old"], ["/"])


async def test_a_crawl_stopped_inside_an_index_reads_the_rest(site, crawl, tmp_path):
    options = {"sitemaps": True, "max_concurrent_per_domain": 1}
    engine = crawler.Engine(QUICK | options | {"seeds": site.url(), "output_dir": tmp_path / "out"})
    loop = asyncio.get_running_loop()

    async def stop_here(hit):
        loop.call_soon_threadsafe(engine.stop)
        await asyncio.sleep(0.2)
        return urlset(site.url("/p2"))

    site.routes = {f"/{n}.xml": slow(0.02, urlset(site.url(f"/p{n}"))) for n in range(10)}
    site["/sitemap.xml"], site["/2.xml"], site.fallback = (
        index(*map(site.url, site.routes)),
        stop_here,
        html(),
    )
    assert not (await engine.run()).ended
    assert "/9.xml" not in site.paths()
    assert set((await crawl(site.url(), **options)).pages) == {"/", *(f"/p{n}" for n in range(10))}
    assert site.paths().count("/sitemap.xml") == site.paths().count("/0.xml") == 1
