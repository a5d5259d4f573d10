"""The options that say which links belong to a crawl, and in what order."""

from pathlib import Path

import pytest

import crawler
from tests.support.crawling import QUICK, Crawled
from tests.support.site import Reply, Site, html, tree

MANUAL = Path("/usr/share/doc/python3.11/html")


@pytest.mark.parametrize(("scope", "reached"), [("origin", 1), ("host", 3), ("domain", 4), ("any", 6)])
async def test_scopes(site, named, crawl, scope, reached):
    with Site() as other_port:
        links = [
            named("example.co.uk", "/same"),
            other_port.url("/port").replace("127.0.0.1", "example.co.uk"),
            named("www.example.co.uk", "/www"),
            named("docs.example.co.uk", "/sub"),
            named("other.co.uk", "/other"),
            named("notexample.co.uk", "/suffix"),
        ]
        site["/"], site.fallback, other_port.fallback = html(*links), html(), html()
        crawled = await crawl(named("example.co.uk"), scope=scope, allow_private_addresses=True)
    assert {page["url"] for page in crawled.page_lines[1:]} == set(links[:reached])
    assert crawled.status.skipped.get("scope", 0) == len(links) - reached
    assert crawled.graph_lines[0]["outlinks"] == links


async def test_scope_is_judged_against_all_the_seeds(site, named, crawl):
    site["/"], site.fallback = html(named("b.example.org", "/x"), named("c.example.org", "/y")), html()
    crawled = await crawl(named("a.example.com"), named("b.example.org", "/b"))
    assert set(crawled.pages) == {"/", "/b", "/x"}


async def test_path_globs(site, crawl):
    wanted = ["/docs", "/docs/a/b?q=/old/", "/blog/one.html", "/caf%C3%A9/x"]
    unwanted = ["/docsy", "/docs/old/a", "/blog/2020/one.html", "/Docs/a", "/x?/docs/a"]
    site["/old/seed"], site.fallback = html(*wanted, *unwanted), html()
    globs = {"include_paths": ["/docs/**", "/blog/*.html", "/café/*"], "exclude_paths": ["**/old/**"]}
    crawled = await crawl(site.url("/old/seed"), **globs)
    assert (set(crawled.pages), crawled.status.skipped) == ({"/old/seed", *wanted}, {"path": 5})


LINKS = ["/p?a=1&b=2", "/p?b=2&a=1", "/p?a=1&utm_source=x&b=2", "/p?a=2"]


@pytest.mark.parametrize(("query", "asked"), [("strip", ["/p"]), ("keep", LINKS)])
async def test_query_modes(site, crawl, query, asked):
    site["/"], site.fallback = html(*LINKS), html()
    crawled = await crawl(site.url(), query=query)
    assert sorted(site.paths()) == sorted(crawled.pages) == sorted(["/", *asked])


async def crawl_by(strategy, seed, folder, **options):
    options |= {"seeds": seed, "output_dir": folder / strategy, "strategy": strategy}
    return Crawled(folder / strategy, await crawler.Engine(QUICK | options).run())


async def test_dfs_goes_down_before_it_goes_across(site, tmp_path):
    site.fallback = tree(7, fanout=2)
    crawled = await crawl_by("dfs", site.url("/0"), tmp_path, max_concurrent_per_domain=1)
    assert site.paths() == ["/0", "/1", "/3", "/4", "/2", "/5", "/6"]
    assert [page["depth"] for page in crawled.page_lines] == [0, 1, 2, 2, 1, 2, 2]


async def test_an_irrelevant_page_is_discarded_and_its_links_are_followed(site, crawl):
    site["/"] = html("/bees", text="Tax returns and pension forms. " * 20)
    site["/bees"] = html(title="Honey bees", text="Bees make honey in the hive. " * 20)
    crawled = await crawl(site.url(), topic="honey bees", min_relevance=0.4)
    assert (list(crawled.pages), crawled.outcomes) == (["/bees"], {"/": "filtered"})


@pytest.mark.skipif(not MANUAL.exists(), reason="needs the Python manual")
async def test_best_first_finds_a_topic_in_the_python_manual(site, tmp_path):
    async def manual(hit):
        file = MANUAL / hit.path[1:]
        return Reply(file.read_bytes()) if file.is_file() else Reply(status=404)

    async def found(strategy, **options):
        crawled = await crawl_by(
            strategy, site.url("/index.html"), tmp_path, max_pages=50, no_store=True, **options
        )
        return sum(path.startswith("/library/asyncio") for path in crawled.pages)

    site.fallback = manual
    there = len(list(MANUAL.glob("library/asyncio*.html")))
    best, bfs = await found("best-first", topic="asyncio"), await found("bfs")
    print(f"of {there} asyncio pages, best-first stored {best} and bfs {bfs}")
    assert best >= 0.75 * there > bfs
