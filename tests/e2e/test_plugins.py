"""The examples in docs/examples, through Engine and through --plugin."""

import asyncio
import importlib
import sqlite3
import subprocess
import sys

import httpx
import pytest

import crawler
from tests.support.processes import REPO
from tests.support.site import html, slow

EXAMPLES = REPO / "docs" / "examples"
WORDS = "one two three four five six seven eight nine ten"


@pytest.fixture
def plugins(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("plugins")


@pytest.fixture
def blog(site):
    site["/"] = html("/post", "/stub", "/tag/a", "/about", "/docs/a", title="Home", text=WORDS)
    site["/post"] = slow(0.05, html(title="Post", text=WORDS))
    site["/stub"] = html(title="Stub")
    site["/docs/a"] = html("/docs/b", title="A", text=WORDS)
    site["/docs/b"] = html(title="B", text=WORDS)
    return site


def check_every_part_acted(site, database, printed):
    assert site.paths() == ["/", "/docs/a", "/docs/b", "/post", "/stub"]  # strategy, link filter, cache
    assert site.gaps()[-1] > 0.05 and site.most_at_once() == 1  # rate limiter
    titles = sqlite3.connect(database).execute("SELECT title FROM pages ORDER BY row").fetchall()
    assert titles == [("Home",), ("A",), ("B",), ("Post",)]  # store, content filter
    assert f"discard {site.url('/stub')}\n" in printed  # emitter


async def test_parts_as_objects(blog, plugins, tmp_path, capsys):
    engine = crawler.Engine(
        crawler.Config(seeds=[blog.url()], min_delay_seconds=0),
        frontier=plugins.FirstTenLinks,
        link_filter=plugins.NoTagPages(),
        enricher=plugins.CountScripts(),
        rate_limiter=plugins.MatchResponseTime(),
        strategy=plugins.DocsFirst(),
        content_filter=plugins.NoStubs(),
        store=plugins.SqliteStore(),
        emitter=plugins.PrintRecords(),
        cache=plugins.SavedPages(),
    )
    status = await engine.run()
    assert (status.pages, status.discards, status.skipped) == (4, {"filtered": 2}, {"link_filter": 1})
    (database,) = tmp_path.iterdir()
    check_every_part_acted(blog, database, capsys.readouterr().out)


def test_parts_by_name_in_a_cluster(blog, cluster):
    def named(*names):
        return [f"--plugin=plugins:{name}" for name in names]

    (cluster.folder / "plugins.py").write_bytes((EXAMPLES / "plugins.py").read_bytes())
    cluster.run("enqueue", blog.url(), "--min-delay-seconds", 0)
    for_workers = named("NoTagPages", "MatchResponseTime", "DocsFirst", "NoStubs", "SavedPages")
    cluster.start("worker", "--processes", 1, *for_workers)
    sink = cluster.run("sink", "--until-done", *named("SqliteStore", "PrintRecords"))
    check_every_part_acted(blog, cluster.folder / "default.sqlite", sink.stdout)


async def test_a_rate_limiter_cannot_go_under_the_floor(site, crawl):
    class Hasty:
        def pace(self, domain, current, answer):
            return crawler.Pace(0.001, 50)

    site["/"] = html("/1", "/2", "/3")
    await crawl(site.url(), min_delay_seconds=0.2, rate_limiter=Hasty())
    assert min(site.gaps()) > 0.15


async def test_a_part_that_raises_costs_one_page(site, crawl):
    class Fussy:
        def reject(self, url, title, text):
            return 1 / 0 if title == "Bad" else None

    site["/"], site["/bad"], site["/good"] = html("/bad", "/good"), html(title="Bad"), html()
    crawled = await crawl(site.url(), content_filter=Fussy())
    assert (crawled.final_paths, crawled.outcomes) == (["/", "/good"], {"/bad": "processing_error"})


@pytest.mark.parametrize(
    ("config", "parts", "complaint"),
    [
        ({"max_pages": 0}, {}, "`max_pages`"),
        ({"max_page": 1}, {}, "no such option"),
        ({"seeds": ["ftp://example.com"]}, {}, "ftp://example.com"),
        ({}, {"strategy": object()}, "crawler.Strategy"),
        ({"workers": 2}, {"transport": httpx.MockTransport(print)}, "worker processes"),
        ({"plugins": ["json:nothing"]}, {}, "cannot be loaded"),
        ({"plugins": ["json:JSONDecoder"]}, {}, "none of the plug-in protocols"),
    ],
)
def test_construction_validates(config, parts, complaint):
    with pytest.raises(crawler.UsageError, match=complaint):
        crawler.Engine(config, **parts)


async def test_any_httpx_transport(tmp_path, monkeypatch):
    def serve(request):
        if request.url.path == "/":
            return httpx.Response(200, html='<title>Home</title><a href="/next">next</a>')
        return httpx.Response(200 if request.url.path == "/next" else 404, html="<title>Next</title>")

    monkeypatch.chdir(tmp_path)
    pages = crawler.crawl("example.com", transport=httpx.MockTransport(serve), min_delay_seconds=0.01)
    assert [(page.url, page.title) async for page in pages] == [
        ("https://example.com/", "Home"),
        ("https://example.com/next", "Next"),
    ]
    assert list(tmp_path.iterdir()) == []


async def test_leaving_the_loop_stops_the_crawl(site):
    site.fallback = lambda hit: asyncio.sleep(0, html(f"/{len(site.hits)}"))
    pages = crawler.crawl(site.url(), min_delay_seconds=0.05, max_depth=500)
    assert (await anext(pages)).depth == 0
    await pages.aclose()
    assert asyncio.all_tasks() == {asyncio.current_task()}


def test_the_library_example(blog, cli):
    blog.routes["/robots.txt"] = html()
    command = [sys.executable, EXAMPLES / "library.py", blog.url("/docs/b")]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True, check=True)
    url = blog.url("/docs/b")
    assert (done.stdout.split(), done.stderr) == (
        [url, "B", *WORDS.split(), f"['{url}']", "1", "finished"],
        "",
    )


async def test_the_pagerank_example(site, crawl):
    site["/"], site["/a"], site["/b"], site["/hub"] = (
        html("/a", "/b", "/hub"),
        html("/hub"),
        html("/hub"),
        html(),
    )
    crawled = await crawl(site.url())
    printed = subprocess.check_output([sys.executable, EXAMPLES / "pagerank.py", crawled.folder], text=True)
    ranks = {url: float(rank) for rank, url in map(str.split, printed.splitlines())}
    assert next(iter(ranks)) == site.url("/hub")
    assert sum(ranks.values()) == pytest.approx(1, abs=0.001)


def test_the_split_seeds_example(cli):
    hosts = [f"{prefix}site{number}.com" for number in range(20) for prefix in ("", "www.")]
    (cli.folder / "all.txt").write_text("\n".join(hosts))
    subprocess.run([sys.executable, EXAMPLES / "split_seeds.py", "all.txt", "2"], cwd=cli.folder, check=True)
    shares = [(cli.folder / f"seeds-{number}.txt").read_text().split() for number in range(2)]
    assert sorted(shares[0] + shares[1]) == sorted(f"https://{host}/" for host in hosts)
    assert all(share and {url.replace("www.", "") for url in share} <= set(share) for share in shares)
