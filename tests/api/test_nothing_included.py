"""An `include_tags` that matches nothing is reported wherever the empty text arrives."""

import json

import crawler
from tests.support.site import html

FLAGS = "--min-delay-seconds=0", "--render=http", "--format=markdown", "--include-tag=article"


def test_scrape_and_the_summary_of_a_crawl_say_so(site, cli, tmp_path):
    site["/"], site["/a"] = html("/a", text="Menu"), html(text="<article>Words</article>")
    done = cli.run("scrape", site.url(), site.url("/a"), *FLAGS, status=1)
    assert done.stderr == f"crawler: --include-tag matches nothing on {site.url()}, so its text is empty\n"
    assert done.stdout.strip() == "Words"

    done = cli.run("crawl", site.url(), "-o", str(tmp_path / "out"), *FLAGS)
    assert "1 page gave no text, because --include-tag matched nothing" in done.stderr
    pages = map(json.loads, (tmp_path / "out" / "pages.jsonl").read_text("utf-8").splitlines())
    assert {page["markdown"]: page.get("nothing_included") for page in pages} == {"": True, "Words": None}


async def test_the_library_says_so(site, caplog):
    site["/"], site["/a"] = html(text="Menu"), html(text="<article>Words</article>")
    options = {"include_tags": ["article"], "min_delay_seconds": 0, "render": "http"}
    pages = [await crawler.scrape(site.url(path), **options) for path in ("/", "/a")]
    assert [(page.markdown, page.nothing_included) for page in pages] == [("", True), ("Words", False)]
    assert caplog.messages == [f"`include_tags` matches nothing on {site.url()}, so its text is empty"]


def test_the_api_says_so(api, site):
    site["/"] = html(text="Menu")
    asked = {"includeTags": ["article"], "formats": ["markdown"], "render": "http"}
    assert "includeTags matches nothing" in json.dumps(api.ok("POST", "/v2/scrape", url=site.url(), **asked))
    crawl = api.start(site.url(), **asked)
    api.results(crawl)
    assert "includeTags matches nothing on 1 of" in api.ok("GET", f"/crawl/{crawl}")["warning"]
