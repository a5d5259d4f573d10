"""Plug-ins belong to a crawl: they harm no other, and none is ignored in silence."""

import json
import sys

import httpx
import pytest

import crawler
from crawler import reports
from tests.support.crawling import QUICK, crawl_into
from tests.support.processes import lines, wait_until
from tests.support.site import address, html, plain, redirect, slow, tree

OWN_PLUGINS = """
class RejectAll:
    def reject(self, url, title, text):
        return "no"

class Stamp:
    def enrich(self, record, html):
        return {"stamp": record["title"]}

class NoThrees:
    def accept_link(self, url):
        return not url.endswith("/3")
"""


class RejectTitle:
    def __init__(self, title):
        self.title = title

    def reject(self, url, title, text):
        return f"it is {title}" if title == self.title else None


class NoTags:
    def accept_link(self, url):
        return "/tag/" not in url


@pytest.fixture
def own_plugins(cli):
    (cli.folder / "own.py").write_text(OWN_PLUGINS)


def written(cluster, name):
    return lines(cluster.folder / "out" / name / "pages.jsonl")


async def test_a_callers_worker_serves_only_its_own_crawl(site, cluster, redis_server):
    site.fallback = tree(100)
    site["/slow"] = slow(0.5, html(title="Mine"))
    cluster.run("enqueue", site.url("/0", address(0)), "--min-delay-seconds=0")
    page = await crawler.scrape(site.url("/slow"), redis=redis_server.url, content_filter=RejectTitle("0"))
    assert page.title == "Mine"
    assert site.paths(address(0)) == []

    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert len(written(cluster, "default")) == 100


async def test_other_workers_leave_a_crawl_with_plugin_objects_alone(site, cluster, redis_server, crawl):
    class Mark:
        def enrich(self, record, html):
            return {"marked": True}

    site.fallback = slow(0.01, tree(60))
    cluster.start("worker")
    wait_until(lambda: cluster.status()["workers"])
    crawled = await crawl(site.url("/0"), redis=redis_server.url, enricher=Mark(), concurrency=1)
    assert [page.get("marked") for page in crawled.page_lines] == [True] * 60


def test_named_plugins_go_with_their_crawl_to_any_worker(site, cluster, own_plugins):
    site.fallback = tree(5)
    quick = (site.url("/0"), "--min-delay-seconds=0")
    cluster.run("enqueue", *quick, "--crawl=with", "--plugin=own:Stamp", "--plugin=own:NoThrees")
    cluster.run("enqueue", *quick, "--crawl=without")
    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert sorted(page["stamp"] for page in written(cluster, "with")) == ["0", "1", "2", "4"]
    assert ["stamp" in page for page in written(cluster, "without")] == [False] * 5


def test_a_resumed_crawl_keeps_its_named_plugins(site, cli, own_plugins):
    site.fallback = tree(5)
    command = ("crawl", site.url("/0"), "-o", "out/c", "--min-delay-seconds=0", "--workers=1")
    cli.run(*command, "--max-pages=2", "--plugin=own:Stamp")
    cli.run(*command, "--max-pages=9")
    assert sorted(page["stamp"] for page in written(cli, "c")) == ["0", "1", "2", "3", "4"]


def test_a_worker_that_lacks_a_plugin_leaves_the_crawl_to_one_that_has_it(site, cluster, own_plugins):
    site.fallback = tree(5)
    cluster.run("enqueue", site.url("/0"), "--min-delay-seconds=0", "--plugin=own:Stamp")
    (cluster.folder / "own.py").rename(cluster.folder / "away")
    lacking = cluster.start("worker")
    wait_until(lambda: "own:Stamp cannot be loaded" in (cluster.status("default")["limited_by"] or ""))
    assert site.hits == []

    (cluster.folder / "away").rename(cluster.folder / "own.py")
    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert sorted(page["stamp"] for page in written(cluster, "default")) == ["0", "1", "2", "3", "4"]
    assert lacking.log.read_text().count("leaving crawl default to other workers") == 1


def test_a_worker_too_old_for_a_crawl_says_so_and_serves_the_others(site, cluster, redis_server):
    site.fallback = tree(5)
    cluster.run("enqueue", site.url("/0", address(0)), "--min-delay-seconds=0", "--crawl=new")
    cluster.run("enqueue", site.url("/0"), "--min-delay-seconds=0", "--crawl=old")
    options = json.loads(redis_server.client.get("crawler:new:options"))
    redis_server.client.set("crawler:new:options", json.dumps(options | {"from_the_future": 1}))
    worker = cluster.start("worker")
    wait_until(lambda: cluster.status("old")["status"] == "completed")
    wait_until(lambda: "from_the_future" in (cluster.status("new")["limited_by"] or ""))
    status = cluster.status("new")
    assert (status["queued"], status["in_flight"], status["discarded"]) == (1, 0, 0)
    assert worker.log.read_text().count("from_the_future") == 1
    assert site.paths(address(0)) == []


async def test_a_frontier_plugin_may_drop_links(site, crawl):
    class DropsB(crawler.FrontierWrapper):
        def commit(self, lease, sent):
            for report in sent:
                if isinstance(report, reports.LinksFound):
                    report.links = [link for link in report.links if not link.url.endswith("/b")]
            self.inner.commit(lease, sent)

    site["/"], site["/a"], site["/b"] = html("/a", "/b"), html("/b"), html()
    crawled = await crawl(site.url(), frontier=DropsB)
    assert crawled.final_paths == site.paths() == ["/", "/a"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sent: sent[:-1],
        lambda sent: ["page", *sent],
        lambda sent: [reports.LinksFound(sent[0].lease, ["/c"]), *sent],
        lambda sent: 1 / 0,
    ],
    ids=["no ending", "not a report", "not a link", "raises"],
)
async def test_a_frontier_plugin_that_spoils_a_commit_costs_one_page(site, crawl, spoil):
    class Spoils(crawler.FrontierWrapper):
        def commit(self, lease, sent):
            self.inner.commit(lease, spoil(sent) if lease.url.endswith("/a") else sent)

    site["/"], site["/a"], site["/b"] = html("/a", "/b"), html(), html(title="B")
    crawled = await crawl(site.url(), frontier=Spoils)
    assert (crawled.final_paths, crawled.outcomes) == (["/", "/b"], {"/a": "processing_error"})
    assert site.paths().count("/a") == 1


async def test_a_strategy_object_crawls_as_the_named_strategy_does(site, tmp_path):
    """Depth first meets /near at depth 3. Its link is in reach only if the shorter way then counts."""
    site["/"], site["/a"], site["/b"] = html("/a", "/b"), html("/a2"), html("/near")
    site["/a2"], site["/near"], site["/last"] = html("/a3"), html("/last"), html()
    site["/a3"] = html("/near")
    found = {}
    for name, strategy in {"named": "dfs", "object": crawler.DepthFirst()}.items():
        site.hits.clear()
        crawled = await crawl_into(
            tmp_path / name, site.url(), strategy=strategy, max_depth=3, max_concurrent_per_domain=1
        )
        found[name] = site.paths(), {path: page["depth"] for path, page in crawled.pages.items()}
    assert found["object"] == found["named"]
    assert found["object"][1]["/last"] == 3


async def test_a_strategy_object_does_not_hold_a_site_to_one_request(site, crawl):
    class EachItsOwnRank:
        def rank(self, url, text, depth):
            return int(url.rpartition("/")[2])

    site.fallback = slow(0.2, tree(7))
    await crawl(site.url("/0"), strategy=EachItsOwnRank(), max_concurrent_per_domain=3)
    assert site.most_at_once() == 3


async def test_a_strategy_ranks_the_urls_of_sitemaps(site, crawl):
    class HighestFirst:
        def rank(self, url, text, depth):
            return 9 - int(url[-1])

    site.fallback = html()
    site["/sitemap.xml"] = plain("\n".join(site.url(f"/{number}") for number in range(1, 4)))
    await crawl(site.url(), strategy=HighestFirst(), sitemaps=True, max_concurrent_per_domain=1)
    assert site.paths()[-3:] == ["/3", "/2", "/1"]


async def test_a_link_filter_sees_links_redirects_sitemaps_and_recrawls(site, tmp_path):
    site["/"], site["/post"] = html("/tag/a", "/post", "/moved"), html(title="Post")
    site["/moved"], site["/sitemap.xml"] = redirect("/tag/b"), plain(site.url("/tag/c"))
    options = {"link_filter": NoTags(), "sitemaps": True}
    first = await crawl_into(tmp_path / "first", site.url(), **options)
    again = await crawl_into(tmp_path / "again", since=first.folder, **options)
    for crawled in (first, again):
        assert (crawled.final_paths, crawled.outcomes) == (
            ["/", "/post"],
            {"/moved": "redirect_out_of_scope"},
        )
        assert crawled.status.skipped == {"link_filter": 2}
    assert await crawler.map_site(site.url(), link_filter=NoTags(), **QUICK) == [
        site.url(),
        site.url("/post"),
    ]
    assert not any("/tag/" in path for path in site.paths())


async def test_an_enricher_sees_the_formats_and_may_not_replace_a_field(site, crawl):
    class Words:
        def enrich(self, record, html):
            if record["title"] == "Bad":
                return {"url": "elsewhere"}
            return {"words": len(record["text"].split()), "has_title": "<title>" in html}

    site["/"], site["/bad"] = html("/bad", text="one two"), html(title="Bad")
    crawled = await crawl(site.url(), enricher=Words(), formats=["text"])
    assert (crawled.pages["/"]["words"], crawled.pages["/"]["has_title"]) == (3, True)
    assert "may not set the record's own field" in crawled.discards["/bad"]["reason"].replace("\\", "")


async def test_two_filters_both_apply(site, crawl, own_plugins, cli, monkeypatch):
    monkeypatch.syspath_prepend(cli.folder)
    monkeypatch.delitem(sys.modules, "own", raising=False)
    site.fallback = tree(6)
    crawled = await crawl(
        site.url("/0"),
        plugins=["own:NoThrees"],
        link_filter=NoTags(),
        content_filter=[RejectTitle("1"), RejectTitle("2")],
    )
    assert crawled.final_paths == ["/0", "/4", "/5"]
    assert crawled.outcomes == {"/1": "filtered", "/2": "filtered"}


class SeesTheWire(crawler.FrontierWrapper):
    async def exchange(self, reports, demand): ...


@pytest.mark.parametrize(
    ("config", "objects", "complaint"),
    [
        ({"plugins": ["crawler:DepthFirst"]}, {"strategy": crawler.DepthFirst()}, "can have only one"),
        ({"plugins": ["crawler:DepthFirst"] * 2}, {}, "can have only one"),
        ({"proxy": "http://127.0.0.1:9"}, {"transport": httpx.MockTransport(print)}, "`proxy` cannot apply"),
        ({}, {"frontier": SeesTheWire}, r"commit\(lease, reports\)"),
    ],
)
def test_what_would_be_ignored_is_refused(config, objects, complaint):
    with pytest.raises(crawler.UsageError, match=complaint):
        crawler.Engine(config, **objects)
