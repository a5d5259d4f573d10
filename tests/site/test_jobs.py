"""The browser, the model and the cache, through a whole crawl."""

import asyncio
import json

import pytest

from crawler.browser import programs as browser
from tests.support.crawling import crawl_into
from tests.support.model_server import KEY, MODEL, ModelServer
from tests.support.processes import lines, wait_until
from tests.support.site import Reply, address, html, plain, status

needs_chromium = pytest.mark.skipif(not browser.available(), reason="needs Chromium")
NO_BROWSER = {"CRAWLER_CHROMIUM": "/nonexistent"}
SHELL = Reply("<!doctype html><title>App</title><div id=root></div><script src=/app.js></script>")
DRAW = plain("root.innerHTML = '<h1>Drawn</h1><a href=/behind>On</a>'", "text/javascript")


def shell(script):
    return Reply(f"<title>App</title><div id=root></div><script>{script}</script><script src=/e.js></script>")


def challenge(script="", code=403):
    return Reply(f"<title>Just a moment...</title><p>Checking your browser<script>{script}</script>", code)


@needs_chromium
async def test_auto_renders_shells_and_leaves_the_rest_on_http(site, crawl):
    site.routes = {
        "/app": SHELL,
        "/leaves": shell("location = '/landed'"),
        "/forbidden": shell("location = '/secret'"),
        "/swells": shell("root.textContent = 'x'.repeat(60000)"),
        "/error": Reply(SHELL.body, 404),
    }
    site["/"] = html(*site.routes)
    site["/app.js"], site["/behind"], site["/landed"] = DRAW, html(), html()
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /secret")
    crawled = await crawl(
        site.url(), render="auto", formats=["markdown"], max_body_bytes=50_000, max_concurrent_per_domain=4
    )
    assert {path: page["rendered_with"] for path, page in crawled.pages.items()} == {
        "/": "http",
        "/app": "browser",
        "/leaves": "browser",
        "/behind": "http",
    }
    assert crawled.pages["/app"]["markdown"].startswith("# Drawn")
    assert crawled.pages["/leaves"]["final_url"] == site.url("/landed")
    assert crawled.outcomes == {
        "/forbidden": "robots_disallowed",
        "/swells": "too_large",
        "/error": "http_error",
    }
    assert site.paths().count("/app") == site.paths().count("/swells") == site.paths().count("/app.js") == 1
    assert len({hit.headers["user-agent"] for hit in site.hits}) == 1


@needs_chromium
async def test_a_challenge_gets_one_try_in_the_browser_and_a_429_none(site, crawl):
    async def gate(hit):
        return (
            html(title="In")
            if "ok=1" in hit.headers.get("cookie", "")
            else challenge("document.cookie = 'ok=1'; location.reload()")
        )

    site["/gate"], site["/limited"] = gate, challenge("fetch('/ran')", 429)
    site["/wall"] = site["/wall2"] = challenge("fetch('/ran')")
    seeds = (
        site.url("/gate", address(0)),
        site.url("/limited", address(1)),
        site.url("/wall"),
        site.url("/wall2"),
    )
    crawled = await crawl(*seeds, render="auto", max_concurrent_per_domain=1, max_retries=1)
    assert crawled.pages["/gate"]["title"] == "In"
    assert crawled.outcomes == {
        "/wall": "blocked",
        "/wall2": "blocked",
        "/limited": "discarded_after_retries",
    }
    assert (site.paths("127.0.0.1"), site.paths(address(1))) == (
        ["/wall", "/ran", "/wall2"],
        ["/limited"] * 2,
    )


def test_without_a_browser_a_shell_is_kept_and_marked(site, cli):
    site["/"], site["/app"], site["/wall"] = html("/app", "/wall"), SHELL, challenge()
    done = cli.run("crawl", site.url(), "--min-delay-seconds=0", "--workers=1", env=NO_BROWSER)
    home, app = lines(cli.folder / "crawl-output/pages.jsonl")
    assert (app["html"], app["needs_browser"], "needs_browser" in home) == (SHELL.body, True, False)
    assert "(needs_browser)" in done.stderr and "blocked 1" in done.stderr
    assert "Chromium" in cli.run("scrape", site.url(), "--render=browser", env=NO_BROWSER, status=1).stderr


@needs_chromium
def test_a_worker_without_a_browser_uses_anothers(site, cluster):
    site["/app"], site["/app.js"], site["/behind"] = SHELL, DRAW, html()
    cluster.start("worker", env=NO_BROWSER)
    cluster.start("worker", "--plugin", "tests.support.bystander:ClaimsNothing")
    wait_until(lambda: len(cluster.status()["workers"]) == 2)
    cluster.run("enqueue", site.url("/app"), "--min-delay-seconds=0")
    cluster.run("sink", "-o", "out", "--until-done")
    assert [page["rendered_with"] for page in lines(cluster.folder / "out/default/pages.jsonl")] == [
        "browser",
        "http",
    ]


async def test_a_models_answer_or_its_failure_is_on_the_record(site, crawl, monkeypatch):
    def answer(question):
        return json.dumps({"price": 7 if "Kettle" in question["messages"][-1]["content"] else "none"})

    site["/"], site["/kettle"] = html("/kettle", "/gone"), html(text="Kettle, 7 pounds")
    schema = {"type": "object", "properties": {"price": {"type": "number"}}, "required": ["price"]}
    with ModelServer(answer) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        crawled = await crawl(site.url(), extract_model=MODEL, extract_schema=schema)
    assert crawled.pages["/kettle"]["extracted"] == {"price": 7}
    assert crawled.pages["/"]["extracted"] is None and "schema" in crawled.pages["/"]["extraction_error"]
    assert (len(model.questions), crawled.status.marks) == (2, {"extraction_error": 1})
    assert not any(KEY.encode() in path.read_bytes() for path in crawled.folder.rglob("*") if path.is_file())


async def test_a_warm_cache_sends_no_request_and_waits_no_delay(site, tmp_path):
    fresh = {"Cache-Control": "max-age=3600"}
    site["/robots.txt"], site["/old"] = status(404, **fresh), status(301, Location="/new", **fresh)
    site.fallback = Reply(html("/1", "/2", "/old").body, headers=fresh, distinct=True)
    cold = await crawl_into(tmp_path / "cold", site.url(), cache=tmp_path / "cache")
    site.hits.clear()
    warm = await asyncio.wait_for(
        crawl_into(tmp_path / "warm", site.url(), cache=tmp_path / "cache", min_delay_seconds=3600), 60
    )
    assert site.hits == []
    assert warm.final_paths == cold.final_paths == ["/", "/1", "/2", "/new"]
