"""`why`, `stats` and `export`, on the folder of a crawl that meets every outcome and every skip rule."""

import json
from typing import get_args

from crawler import limits
from crawler.frontier.connection import RedisClient
from crawler.model.records import Outcome
from crawler.runs.why import explain
from crawler.urls.rules import SKIP_RULES
from tests.support.crawling import crawl_into
from tests.support.site import Reply, address, hang, hang_up, html, plain, redirect, status, tree
from tests.support.sitemaps import urlset


class Picky:
    def reject(self, url, title, text):
        if title == "Crash":
            raise ValueError("no")
        return "dull" if title == "Dull" else None


async def answers(folder, redis_server, url):
    """With the crawl's Redis, and from the files alone."""
    async with RedisClient(redis_server.url) as server:
        both = [await explain(folder, url, each) for each in (server, None)]
    return [(each.state, each.rule, each.linked_from) for each in both]


async def test_every_outcome_and_skip_rule_is_explained(site, named, crawl, redis_server, monkeypatch):
    monkeypatch.setattr(limits, "LINKS_PER_PAGE", 40)
    routes = {
        "robots_disallowed": html(),
        "http_error": status(404),
        "timeout": hang,
        "connection_error": hang_up,
        "discarded_after_retries": status(500),
        "too_large": Reply(" " * 30_000),
        "not_html": plain("text"),
        "too_many_redirects": redirect("/too_many_redirects"),
        "redirect_out_of_scope": redirect(site.url("/x", address(5))),
        "duplicate": redirect("/"),
        "blocked": status(403, cf_mitigated="challenge"),
        "noindex": Reply("<meta name=robots content=noindex>"),
        "filtered": html(title="Dull"),
        "processing_error": html(title="Crash"),
    }
    discarded = {outcome: site.url(f"/{outcome}") for outcome in routes} | {
        "trap": site.url("/a/a/a/a/a/a"),
        "robots_unreachable": site.url("/x", address(0)),
        "private_address": named("inside.example.com", "/x"),
    }
    skipped = {
        "scope": (site.url("/x", address(5)), "/"),
        "path": (site.url("/excluded"), "/"),
        "binary": (site.url("/a.pdf"), "/"),
        "url_length": (site.url("/" + "x" * limits.URL_LENGTH), "/"),
        "action": (site.url("/logout"), "/"),
        "depth": (site.url("/3"), "/2"),
        "nofollow": (site.url("/behind"), "/closed"),
        "link_limit": (site.url("/41st"), "/crowded"),
    }
    tested_elsewhere = {
        "unreadable",
        "moved",
        "diverted",
        "extraction_failed",
        "login_required",
        "denied",
        "listing",
    }
    assert {*discarded, *tested_elsewhere} == set(get_args(Outcome))
    assert {*skipped, "domain_limit", "link_filter", "source_copy", "fruitless"} == set(SKIP_RULES)
    site.routes = {f"/{outcome}": route for outcome, route in routes.items()} | {
        "/robots.txt": plain("User-agent: *\nDisallow: /robots_d"),
        (address(0), "/robots.txt"): status(500),
        "/sitemap.xml": urlset(site.url("/listed")),
        "/1": html("/2"),
        "/2": html("/3"),
        "/closed": Reply("<meta name=robots content=nofollow><a href=/behind>x</a>"),
        "/crowded": html(*(f"/{number}.png" for number in range(40)), "/41st"),
        "/moved": redirect("/landed?b=1&a=2"),
        "/landed?b=1&a=2": html(),
        "/listed": html(),
        "/to-gone": redirect("/gone"),
    }
    from_home = [url for url, page in skipped.values() if page == "/"]
    site["/"] = html(*discarded.values(), *from_home, "/1", "/closed", "/crowded", "/moved", "/to-gone")
    # The third seed puts inside.example.com in scope, without trusting its address.
    crawled = await crawl(
        *(site.url(), site.url("/seed", address(0)), named("example.com", "/listed")),
        redis=redis_server.url,
        content_filter=Picky(),
        scope="domain",
        sitemaps=True,
        max_depth=2,
        exclude_paths=["/excluded"],
        max_body_bytes=20_000,
        max_retries=0,
        timeout_seconds=2,
    )
    home = site.url()
    expected = {url: ("discarded", outcome, home) for outcome, url in discarded.items()}
    expected |= {url: ("never queued", rule, site.url(page)) for rule, (url, page) in skipped.items()}
    expected |= {
        site.url("/1?utm_source=x#top"): ("stored", None, home),
        site.url("/moved"): ("stored", None, home),
        site.url("/landed?a=2&b=1"): ("stored", None, None),
        site.url("/listed"): ("stored", None, site.url("/sitemap.xml")),
        site.url("/gone"): ("discarded", "http_error", site.url("/to-gone")),
        site.url("/orphan"): ("never queued", None, None),
    }
    for url, answer in expected.items():
        both = await answers(crawled.folder, redis_server, url)
        assert [(*each[:2], each[2] and each[2].replace("example.com", "127.0.0.1")) for each in both] == [
            answer
        ] * 2, url
    assert crawled.status.skipped == dict.fromkeys(skipped, 1) | {"binary": 41}


async def test_urls_left_by_a_limit(site, redis_server, tmp_path):
    site.fallback, seed = tree(50, fanout=50), site.url("/0")
    await crawl_into(tmp_path / "all", seed, redis=redis_server.url, max_pages=1)
    assert await answers(tmp_path / "all", redis_server, site.url("/7")) == [
        ("waiting", "max_pages", seed),
        ("waiting", None, seed),
    ]
    await crawl_into(tmp_path / "each", seed, redis=redis_server.url, max_pages_per_domain=1)
    held_back = ("waiting", "max_pages_per_domain", seed)
    assert await answers(tmp_path / "each", redis_server, site.url("/7")) == [held_back] * 2
    assert await answers(tmp_path / "each", redis_server, site.url("/49")) == [
        ("never queued", "domain_limit", seed),
        held_back,
    ]


async def test_the_commands_that_read_a_folder(site, crawl, cli):
    site["/"] = html("/a", "/gone#x", "/a.pdf", title="Home", text="Hello")
    site["/a"] = html("/gone?utm_source=a", title='A: "b"')
    await crawl(site.url())

    assert cli.run("why", site.url("/gone"), "-o", "out").stdout.splitlines() == [
        site.url("/gone"),
        "  discarded (http_error): HTTP 404",
        f"  linked from {site.url()}",
    ]
    assert json.loads(cli.run("why", site.url("/a.pdf"), "-o", "out", "--json").stdout)["rule"] == "binary"
    assert "nowhere is not an output folder" in cli.run("why", site.url(), "-o", "nowhere", status=1).stderr

    stats = json.loads(cli.run("stats", "out", "--json").stdout)
    assert (stats["by_depth"], stats["by_outcome"]) == ({"0": 1, "1": 1}, {"http_error": 1})
    assert cli.run("stats", "out/pages.jsonl").stdout.startswith("pages: 2\n")
    assert cli.run("stats", "out", "--broken", status=1).stdout.splitlines() == [
        f"{site.url('/gone')}: HTTP 404 (http_error)",
        f"  on {site.url()}",
        f"  on {site.url('/a')}",
    ]

    cli.run("export", "out", "--markdown", "md")
    home, other = sorted(
        (path.read_text() for path in (cli.folder / "md").rglob("*.md")), key=len, reverse=True
    )
    assert home.startswith("---\n") and "Hello" in home and f"]({site.url('/a')})" in home
    assert json.dumps('A: "b"') in other
