"""noindex and nofollow, as a page or its headers say them."""

import pytest

import crawler
from tests.support.crawling import QUICK
from tests.support.site import Reply, html

NOINDEX = "<meta name=robots content=noindex>"


@pytest.mark.parametrize("option", [None, "ignore_page_robots", "ignore_robots"])
async def test_a_noindex_page_is_left_out_and_its_links_are_followed(site, crawl, option):
    site["/"] = Reply(f"{NOINDEX}<a href=/print.html>Print this book</a>")
    site["/print.html"], site["/1"] = Reply(f"{NOINDEX}The whole book <a href=/1>One</a>"), html()
    crawled = await crawl(site.url(), **{option: True} if option else {})
    assert crawled.outcomes == ({} if option else {"/print.html": "noindex"})
    assert {"/", "/1"} <= crawled.pages.keys()


@pytest.mark.parametrize(
    ("markup", "header", "said"),
    [
        ("", "noindex", {"noindex"}),
        ("<meta name=TiptoeBot content='noindex, noarchive'>", "", {"noindex", "noarchive"}),
        ("", "otherbot: noindex, tiptoebot: nofollow", {"nofollow"}),
        ("", "tiptoebot: nosnippet, otherbot: noindex, nofollow", {"nosnippet"}),
        ("", "unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, noindex", {"noindex"}),
        ("<meta name=robots content='max-image-preview: none'>", "max-snippet: 0", set()),
    ],
)
async def test_a_scrape_is_always_stored_and_its_metadata_has_the_directives(site, markup, header, said):
    site["/"] = Reply(f"{markup}Text", headers={"X-Robots-Tag": header})
    page = await crawler.scrape(site.url(), **QUICK, formats=["metadata"])
    assert {name for name, is_said in page.metadata["robots"].items() if is_said} == said
    assert page.data.get("nofollow", False) == ("nofollow" in said)


def test_a_preview_site_says_what_stopped_it(site, cli):
    closed = "<meta name=robots content='noindex, nofollow'>"
    site["/"], site["/a"] = Reply(f"{closed}<a href=/a>A</a>"), Reply(f"{closed}<a href=/dead>Dead</a>")
    quick = ("--min-delay-seconds=0", "--workers=1")
    assert "nofollow kept out much of it" in (summary := cli.run("crawl", site.url(), *quick).stderr)
    assert "--ignore-page-robots" in summary
    assert "--ignore-page-robots" in cli.run("stats", "--broken").stderr
    cli.run("crawl", site.url(), "-o", "all", "--ignore-page-robots", *quick)
    assert site.paths() == ["/", "/", "/a", "/dead"]
