"""The /v1 routes as documented, and the /v2 routes through the official client."""

import re

import pytest
from firecrawl import Firecrawl

from crawler.api.bodies import CrawlBody
from crawler.api.dialects import order_of
from crawler.api.policy import Policy
from crawler.urls.rules import Rules
from tests.api.servers import refusal
from tests.support.processes import wait_until
from tests.support.site import Reply, hang, html, plain, slow, tree

PAGE = Reply(
    '<html lang="en"><title>Tides</title><meta name="description" content="The sea.">'
    '<nav><a href="/a">Menu</a></nav><main><h1>High water</h1><p>Twice a day.</p><p class="ad">Buy</p></main>'
    "<script>track()</script>"
)


@pytest.fixture
def client(api):
    return Firecrawl(api_key="unused", api_url=api.url)


def sources(job):
    return sorted(page.metadata.source_url for page in job.data)


def test_v1_scrape(api, site):
    site["/"] = PAGE
    formats, headers = ["markdown", "html", "rawHtml", "links"], {"X-Token": "s3"}
    asked = {"formats": formats, "excludeTags": [".ad"], "headers": headers, "renderMode": "http"}
    reply = api.ok("POST", "/v1/scrape", url=site.url(), **asked)
    data = reply.pop("data")
    assert reply == {"success": True}
    assert set(data) == {*formats, "metadata"}
    assert data["markdown"].strip() == f"[Menu]({site.url('/a')})\n\n# High water\n\nTwice a day."
    assert "<h1>High water</h1>" in data["html"] and not re.search("Buy|track", data["html"])
    assert (data["rawHtml"], data["links"]) == (PAGE.body, [site.url("/a")])
    assert data["metadata"].items() >= {"title": "Tides", "sourceURL": site.url(), "statusCode": 200}.items()
    assert site.hits[-1].headers["x-token"] == "s3"


def test_a_scrape_that_gives_no_page_says_why(api, site):
    site["/robots.txt"], site["/hang"] = plain("User-agent: *\nDisallow: /no"), hang
    assert refusal(api.post("/v1/scrape", json={"url": site.url("/gone")})) == (424, "http_error")
    assert refusal(api.post("/v1/scrape", json={"url": site.url("/no")})) == (403, "robots_disallowed")
    assert refusal(api.post("/v1/scrape", json={"url": site.url("/hang"), "timeout": 200})) == (
        408,
        "timeout",
    )


def test_v1_map(api, site):
    site.fallback = tree(30)
    urls = [site.url("/29")]
    reply = api.ok("POST", "/v1/map", url=site.url("/0"), filterByPath=False, search="/29")
    assert reply == {"success": True, "links": urls, "data": {"links": urls}}
    assert len(api.ok("POST", "/v1/map", url=site.url("/0"), filterByPath=False, limit=4)["links"]) == 4


def test_a_map_ends_in_time_with_what_it_found(api, site):
    site.fallback = tree(5000, fanout=50)
    site["/50"] = hang  # so depth 2 is never fetched, and is known only from links
    for milliseconds in (1500, 5000, 12_000):  # a loaded machine needs longer to get that far
        stopped = api.ok("POST", "/v1/map", url=site.url("/0"), filterByPath=False, timeout=milliseconds)
        if site.url("/101") in stopped["links"]:
            break
    assert {site.url("/2"), site.url("/101")} <= set(stopped["links"])
    assert "may lack URLs: its time ran out" in stopped["warning"]
    limited = api.ok("POST", "/v1/map", url=site.url("/2"), filterByPath=False, maxPages=1)
    assert (len(limited["links"]), "raise maxPages" in limited["warning"]) == (52, True)


def test_v1_crawl_is_paged_by_next_and_keeps_to_its_origin(api, site):
    site.fallback = tree(30)
    site["/1"] = html("http://127.0.0.1:1/other-port")
    started = api.ok("POST", "/v1/crawl", url=site.url("/0"), maxDepth=1, formats=["links"])
    assert started == {"success": True, "id": started["id"], "url": f"{api.url}/v1/crawl/{started['id']}"}
    replies = [{"next": started["url"] + "?limit=4", "data": []}]
    wait_until(lambda: replies.append(api.ok("GET", replies[-1]["next"])) or "next" not in replies[-1])
    pages = [page for reply in replies for page in reply["data"]]
    assert sorted(int(page["metadata"]["sourceURL"].rpartition("/")[2]) for page in pages) == list(range(11))
    assert set(pages[0]) == {"links", "metadata"}
    assert replies[-1].items() >= {"status": "completed", "total": 11, "completed": 11}.items()
    assert None not in replies[-1].values()
    assert api.status(started["id"])["counters"]["skipped"]["scope"] == 1


def test_the_client_scrapes_and_maps(client, site):
    site["/"], site["/a"] = PAGE, html()
    page = client.scrape(site.url(), formats=["markdown", "links"])
    assert "Twice a day." in page.markdown and "Menu" not in page.markdown
    assert (page.metadata.description, page.metadata.language, page.warning) == ("The sea.", "en", None)
    assert "Menu" in client.scrape(site.url(), only_main_content=False).markdown
    assert "Menu" in client.v1.scrape_url(site.url()).markdown
    warning = client.scrape(site.url(), formats=["markdown", "summary"], mobile=True).warning
    assert "summary" in warning and "mobile" in warning
    assert sorted(link.url for link in client.map(site.url()).links) == [site.url(), site.url("/a")]


def test_the_client_crawls(client, site):
    site.fallback = tree(130)
    job = client.crawl(site.url("/0"), crawl_entire_domain=True, poll_interval=0.05)
    assert (job.status, job.completed, job.warning) == ("completed", 130, None)
    assert sources(job) == sorted(site.url(f"/{number}") for number in range(130))


def test_the_clients_crawl_keeps_under_its_path(client, site):
    site["/docs"] = html("/docs/a", "/docs/a.old", "/docs/gone", "/docs/no", "/blog")
    site["/docs/a"], site["/robots.txt"] = html(), plain("User-agent: *\nDisallow: /docs/no")
    job = client.crawl(site.url("/docs"), exclude_paths=[r"\.(old|bak)$"], prompt="all", poll_interval=0.05)
    assert sources(job) == [site.url("/docs"), site.url("/docs/a")]
    assert job.warning == "prompt is not supported here and was ignored"
    found = client.get_crawl_errors(job.id)
    assert [(error.url, error.code) for error in found.errors] == [(site.url("/docs/gone"), "http_error")]
    assert found.robots_blocked == [site.url("/docs/no")]


def test_a_crawl_whose_seed_fails_is_failed(api, client, site):
    job = client.crawl(site.url("/gone"), poll_interval=0.05)
    assert (job.status, job.data) == ("failed", [])
    assert "404" in job.warning and "404" in api.ok("GET", f"/v1/crawl/{job.id}")["error"]


def test_the_client_scrapes_a_batch(api, client, site):
    site.fallback = tree(30)
    urls = [site.url("/1"), site.url("/2", "127.1.0.1")]
    job = client.batch_scrape(urls, formats=["rawHtml"], poll_interval=0.05)
    assert sources(job) == urls and sorted(site.paths()) == ["/1", "/2"]
    assert job.data[0].raw_html.startswith("<!doctype") and job.data[0].html is None
    started = api.ok("POST", "/v2/batch/scrape", urls=[urls[0], "ftp://127.0.0.1/"])
    assert started["invalidURLs"] == ["ftp://127.0.0.1/"]
    api.wait(started["id"])


def test_the_client_cancels(api, client, site):
    site.fallback = slow(0.05, tree(5000))
    crawl = client.start_crawl(site.url("/0"), crawl_entire_domain=True, sitemap="skip")
    batch = client.start_batch_scrape([site.url(f"/{number}") for number in range(2000)])
    assert client.get_crawl_status(crawl.id).status == "scraping"
    assert client.cancel_crawl(crawl.id) and client.cancel_batch_scrape(batch.id)
    assert client.get_crawl_status(crawl.id).status == "cancelled"
    assert client.get_batch_scrape_status(batch.id).status == "cancelled"
    assert len(api.results(crawl.id) + api.results(batch.id)) == len(site.paths()) < 2000


@pytest.mark.parametrize("dialect", ["v1", "v2"])
@pytest.mark.parametrize(
    ("filters", "followed"),
    [
        ({"excludePaths": ["/blog/"]}, ["/docs/a?blog/", "/docs/12"]),
        ({"excludePaths": ["blog/*"]}, ["/docs/a?blog/", "/docs/12"]),
        ({"excludePaths": [""], "includePaths": [" "]}, ["/en/blog/a", "/docs/a?blog/", "/docs/12"]),
        ({"includePaths": [r"^/docs/\d+$"]}, ["/docs/12"]),
        ({"includePaths": [r"^/docs/a$", "/en/**"]}, ["/en/blog/a", "/docs/a?blog/"]),
        ({"excludePaths": ["blog/"], "regexOnFullURL": True}, ["/docs/12"]),
    ],
)
def test_path_filters_are_regular_expressions_on_the_path(dialect, filters, followed):
    order = order_of(CrawlBody.model_validate({"url": "https://site.test/"} | filters), dialect)
    rules = Rules(Policy().config(order))
    paths = ["/en/blog/a", "/docs/a?blog/", "/docs/12"]
    assert [path for path in paths if not rules.skip(f"https://site.test{path}")] == followed
    assert order.warning is None


@pytest.mark.parametrize("pattern", ["(", "^/(?!blog)", r"(a)\1", r"\pL{500}"])
async def test_an_expression_that_cannot_be_run_is_refused(offline, pattern):
    reply = await offline.post("/v2/crawl", json={"url": "http://127.0.0.1/", "includePaths": [pattern]})
    assert reply.status_code == 400 and reply.json()["error"].startswith(f"includePaths: {pattern!r} is ")
