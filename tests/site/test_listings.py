"""A sitemap, a feed or an llms.txt as the seed."""

import gzip

import pytest

import crawler
from tests.support.crawling import QUICK, crawl_into
from tests.support.site import Reply, html, plain, redirect


def urlset(*urls):
    return (
        '<?xml version="1.0"?>\n<urlset>'
        + "".join(f"<url><loc>{url}</loc></url>" for url in urls)
        + "</urlset>"
    )


def rss(*urls):
    return "<rss><channel>" + "".join(f"<item><link>{url}</link></item>" for url in urls) + "</channel></rss>"


def atom(*urls):
    return "<feed>" + "".join(f'<entry><link href="{url}"/></entry>' for url in urls) + "</feed>"


LISTINGS = {
    "/sitemap.xml": lambda *urls: Reply(urlset(*urls), content_type="application/xml"),
    "/sitemap.xml.gz": lambda *urls: Reply(
        gzip.compress(urlset(*urls).encode()), content_type="application/gzip"
    ),
    "/sitemap.txt": lambda *urls: plain("\r\n".join(urls)),
    "/sitemap.php": lambda *urls: Reply(urlset(*urls)),
    "/feed": lambda *urls: Reply(rss(*urls), content_type="application/rss+xml"),
    "/atom": lambda *urls: Reply(atom(*urls).encode("utf-16"), content_type="application/atom+xml"),
}


@pytest.fixture
def pages(site):
    site["/a"], site["/b"] = html(), html()
    return site.url("/a"), site.url("/b")


@pytest.mark.parametrize("path", LISTINGS)
async def test_a_listing_gives_its_pages(site, pages, tmp_path, path):
    site[path] = LISTINGS[path](*pages)
    crawled = await crawl_into(tmp_path, site.url(path))
    assert (set(crawled.pages), crawled.outcomes) == ({"/a", "/b"}, {path: "listing"})
    assert sorted(site.paths()) == sorted([path, "/a", "/b"])


async def test_an_index_leads_to_long_sitemaps_and_a_refresh_to_new_entries(site, pages, tmp_path):
    index = f"<sitemapindex><sitemap><loc>{site.url('/part.xml')}</loc></sitemap></sitemapindex>"
    site["/map"] = redirect("/index.xml")
    site["/index.xml"] = Reply(index + " " * 200_000, content_type="text/xml")
    site["/part.xml"] = Reply(urlset(*pages), content_type="text/xml")
    assert set((await crawl_into(tmp_path, site.url("/map"))).pages) == {"/a", "/b"}
    site["/c"], site["/part.xml"] = html(), Reply(urlset(*pages, site.url("/c")), content_type="text/xml")
    status = await crawler.refresh(tmp_path)
    assert (status.pages, status.marks.get("added"), status.marks.get("removed")) == (3, 1, None)


async def test_a_feed_on_another_host_brings_its_one_site_into_scope_but_not_many(site, pages, tmp_path):
    seed = site.url("/feed", "127.1.0.1")
    site["/feed"] = LISTINGS["/feed"](*pages)
    crawled = await crawl_into(tmp_path / "one", seed, allow_private_addresses=True)
    assert set(crawled.pages) == {"/a", "/b"}
    site["/feed"] = LISTINGS["/feed"](pages[0], site.url("/b", "127.1.0.1"))
    crawled = await crawl_into(tmp_path / "many", seed, allow_private_addresses=True)
    assert (set(crawled.pages), crawled.status.skipped) == ({"/b"}, {"scope": 1})


async def test_llms_txt_gives_its_pages_to_a_crawl_and_its_text_to_a_scrape(site, pages, tmp_path):
    text = "# Shore\n\n- [A](/a): a web page\n- [Guide](/guide.md): Markdown\n"
    site["/llms.txt"], site["/guide.md"] = plain(text), plain("# Guide\n\nWear boots.", "text/markdown")
    assert set((await crawl_into(tmp_path, site.url("/llms.txt"))).pages) == {"/llms.txt", "/a", "/guide.md"}
    page = await crawler.scrape(site.url("/llms.txt"), formats=["markdown"], **QUICK)
    assert page.markdown.strip() == text.strip()


async def test_other_xml_and_a_linked_feed_are_no_listings(site, pages, tmp_path):
    site["/data.xml"] = Reply("<data><feed>hay</feed></data>", content_type="text/xml")
    site["/"], site["/feed"] = html("/feed"), LISTINGS["/feed"](*pages)
    crawled = await crawl_into(tmp_path, site.url(), site.url("/data.xml"))
    assert (set(crawled.pages), crawled.outcomes) == ({"/"}, {"/data.xml": "not_html", "/feed": "not_html"})
