"""`scrape` and `map`, as commands and as functions."""

import json

import pytest

import crawler
from tests.support.crawling import QUICK
from tests.support.site import address, html, plain, redirect, slow, status, tree
from tests.support.sitemaps import index, urlset

FLAGS = "--min-delay-seconds=0", "--render=http"


async def test_scrape_gives_a_page_or_the_reason(site):
    site["/old"], site["/a"] = redirect("/a"), html("/b", title="A", text="Some <b>words</b>", distinct=False)
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /secret")
    page = await crawler.scrape(site.url("/old"), **QUICK)
    assert (page.final_url, page.title, page.html) == (site.url("/a"), "A", site.routes["/a"].body)
    assert page.markdown.strip() == f"Some **words**\n\n[/b]({site.url('/b')})"
    page = await crawler.scrape(site.url("/a"), formats=["text"], exclude_tags=["a"], **QUICK)
    assert (page.text.strip(), page.html) == ("Some words", None)
    with pytest.raises(crawler.NoPage, match="robots_disallowed"):
        await crawler.scrape(site.url("/secret"), **QUICK)
    assert site.paths() == ["/old", "/a", "/a"]


def test_scrape_prints_pages_in_the_order_given(site, cli):
    site["/1"], site["/2"], site["/same"] = slow(0.2, html(text="One")), html(text="Two"), redirect("/2")
    done = cli.run("scrape", *map(site.url, ["/1", "/gone", "/2", "/1#again"]), *FLAGS, status=1)
    assert done.stdout == "One\nTwo\nOne\n"
    assert done.stderr == f"crawler: {site.url('/gone')} gave no page: HTTP 404 (http_error)\n"
    assert [hit.path for hit in site.hits].count("/robots.txt") == 1

    urls = [site.url("/same"), site.url("/2")]
    records = map(json.loads, cli.run("scrape", *urls, "--json", *FLAGS).stdout.splitlines())
    assert [(each["url"], each["markdown"].strip()) for each in records] == [(url, "Two") for url in urls]


def test_scrape_drops_no_format_that_was_named(site, cli):
    site["/"] = html("/a", text="Words")
    record = json.loads(cli.run("scrape", site.url(), "--format=markdown", "--format=links", *FLAGS).stdout)
    assert "Words" in record["markdown"] and record["links"][0]["url"] == site.url("/a")
    assert "needs an output folder" in cli.run("scrape", site.url(), "--format=warc", status=2).stderr


async def test_map_without_a_sitemap_follows_links(site):
    site["/"] = html("/guide", "/gone", "/old", "/a.pdf", site.url("/out", address(0)))
    site["/guide"], site["/old"] = html("/deep?utm_source=x", title="Getting started"), redirect("/new")
    site["/deep"] = site["/new"] = html()
    assert sorted(await crawler.map_site(site.url(), **QUICK)) == [
        *map(site.url, ["/", "/deep", "/guide", "/new"])
    ]
    assert await crawler.map_site(site.url(), search="STARTED guide", **QUICK) == [site.url("/guide")]
    assert len(await crawler.map_site(site.url(), limit=2, **QUICK)) == 2
    with pytest.raises(crawler.NoPage, match="HTTP 404"):
        await crawler.map_site(site.url("/gone"), **QUICK)


@pytest.mark.parametrize("max_pages", [None, 1])
async def test_map_lists_a_whole_sitemap_without_fetching_it_all(site, max_pages):
    listed = [site.url(f"/{number}") for number in range(1000)]
    site["/sitemap.xml"], site["/child.xml"] = index(site.url("/child.xml")), urlset(*listed)
    site["/"], site["/unlisted"], site.fallback = html("/unlisted", "/1"), html(), slow(0.01, tree(1000))
    found = await crawler.map_site(site.url(), max_pages=max_pages, **QUICK)
    assert sorted(found) == sorted([site.url(), site.url("/unlisted"), *listed])
    assert len(site.paths()) < 500


def test_map_follows_a_redirecting_seed_and_gives_dates(site, cli):
    home, post, linked = (site.url(path, address(0)) for path in ("/", "/post", "/linked"))
    site["127.0.0.1", "/"], site["127.0.0.1", "/sitemap.xml"] = redirect(home), status(404)
    site["/sitemap.xml"], site.fallback = urlset(home, post, lastmod="2024-05-01"), html("/post", "/linked")
    command = "map", site.url(), "--allow-private-addresses", *FLAGS
    assert list(map(json.loads, cli.run(*command, "--json").stdout.splitlines())) == [
        {"url": home, "lastmod": "2024-05-01"},
        {"url": post, "lastmod": "2024-05-01"},
        {"url": linked, "lastmod": None},
    ]
    assert cli.run(*command, "--search=post", "--limit=1").stdout == f"{post}\n"
