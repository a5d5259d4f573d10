"""The /crawl routes, against a real server and real sites."""

import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.servers import refusal
from tests.support.processes import wait_until
from tests.support.site import Reply, held, html, plain, status, tree


def test_a_crawl_from_start_to_content(api, site):
    site["/"] = html(
        "/a", "/gone", "/private/b", "/c.pdf", title="Home", text="<script>alert(1)</script>Hello"
    )
    site["/a"], site["/c.pdf"] = html(title="A"), Reply(b"%PDF-1", content_type="application/pdf")
    started = api.ok("POST", "/crawl", url=site.url(), excludePaths=["/private/**"], followBinary=True)
    base = f"/crawl/{started['id']}"
    links = {"status": base, "pages": f"{base}/pages", "results": f"{base}/results"}
    assert started == {"id": started["id"], "links": links}

    ended = api.wait(started["id"])
    assert (ended["stopReason"], ended["creditsSpent"], ended["discards"]) == (
        "finished",
        0,
        {"http_error": 1},
    )
    assert ended["counters"] == {
        "discovered": 4, "queued": 0, "inFlight": 0, "pages": 3, "discarded": 1, "skipped": {"path": 1},
        "unwritten": 0,
    }  # fmt: skip
    assert api.ok("GET", "/crawls")["crawls"][0]["id"] == started["id"]

    reply = api.ok("GET", links["results"])
    assert reply["cursor"] is None
    content = {result["url"]: result["contentUrl"] for result in reply["results"]}
    page = api.get(content[site.url()])
    assert page.content == site.routes["/"].body_at("/")
    assert page.headers["content-type"] == "text/plain; charset=utf-8"
    assert page.headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in page.headers["content-security-policy"]
    assert api.get(content[site.url()], params={"format": "markdown"}).text.startswith("Hello")
    assert api.get(content[site.url()], params={"format": "json"}).json()["title"] == "Home"
    file = api.get(content[site.url("/c.pdf")])
    assert (file.content, file.headers["content-disposition"][:10]) == (b"%PDF-1", "attachment")
    assert refusal(api.get(f"{base}/content/1-3-0-00000000")) == (404, "not_found")

    for path in (
        "results?cursor=1-3-0-00000000",
        "pages?cursor=x",
        "pages?cursor=frontier.x",
        "pages?status=x",
    ):
        assert refusal(api.get(f"{base}/{path}")) == (400, "invalid_request")


def test_store_false_keeps_no_content(api, site):
    site["/"] = html(text="Hello")
    [result] = api.results(api.start(site.url(), store=False), content=True)
    assert (result["contentUrl"], result["content"]) == (None, {})


def test_paging_while_it_runs_gives_every_result_once(api, site):
    gate, site.fallback = threading.Event(), tree(150)
    site["/50"] = held(gate, tree(150))
    crawl_id = api.start(site.url("/0"))
    early = wait_until(lambda: (r := api.ok("GET", f"/crawl/{crawl_id}/results?limit=7"))["results"] and r)
    assert api.status(crawl_id)["status"] == "running"
    gate.set()
    results = early["results"] + api.results(crawl_id, cursor=early["cursor"], limit=7)
    assert sorted(result["url"] for result in results) == sorted(site.url(f"/{n}") for n in range(150))


def test_each_urls_state_and_cancelling(api, site):
    gate, waiting = threading.Event(), [f"/waiting-{number}" for number in range(5)]
    site["/"], site["/slowest"] = html("/gone", "/loaded", "/slowest", *waiting), held(gate, html())
    site["/loaded"] = status(500)
    crawl_id = api.start(site.url(), maxConcurrentPerDomain=1, backoffBaseSeconds=60)
    wait_until(lambda: "/slowest" in site.paths() and api.status(crawl_id)["counters"]["unwritten"] == 0)
    expected = [("/", "completed"), ("/gone", "discarded"), ("/slowest", "in_flight")]
    expected += [(path, "queued") for path in (*waiting, "/loaded")]

    def states(**query):
        listed = api.follow(f"/crawl/{crawl_id}/pages", "pages", **query)
        return [(page["url"].removeprefix(site.url("")), page["status"]) for page in listed]

    wait_until(lambda: states() == expected)
    assert states(limit=1) == states(limit=4) == expected
    assert states(status="queued", limit=2) == expected[3:]
    assert api.status(crawl_id)["domains"][0]["queued"] == 6

    assert api.ok("POST", f"/crawl/{crawl_id}/pause")["status"] == "paused"
    assert api.ok("POST", f"/crawl/{crawl_id}/resume")["status"] == "running"
    assert api.ok("DELETE", f"/crawl/{crawl_id}")["status"] == "cancelled"
    gate.set()
    assert [result["url"] for result in api.results(crawl_id)] == [site.url()]
    assert ("/slowest", "queued") in states()  # it is to be stored after /loaded, which has not ended
    assert site.paths() == ["/", "/gone", "/loaded", "/slowest"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "url: Field required"),
        ({"url": "ftp://127.0.0.1/"}, "ftp"),
        ({"url": "localhost", "maxPages": 0}, "maxPages: "),
        ({"url": "localhost", "includePaths": ["docs"]}, "includePaths: "),
        ({"url": "localhost", "strategy": "best-first"}, "strategy best-first needs topic"),
        ({"url": "localhost", "formats": ["pdf"]}, "formats: 'pdf'"),
        ({"url": "localhost", "headers": {"a": "b\r\nc: d"}}, "headers: "),
    ],
)
async def test_a_bad_request_names_its_field(offline, body, words):
    response = await offline.post("/crawl", json=body)
    assert refusal(response) == (400, "invalid_request")
    assert words in response.json()["error"]


def test_health_metrics_and_reference(api, site):
    def pages():
        samples = [
            s for family in text_string_to_metric_families(api.get("/metrics").text) for s in family.samples
        ]
        return next(s.value for s in samples if (s.name, s.labels) == ("crawler_urls", {"state": "pages"}))

    before, site["/"], site["/robots.txt"] = pages(), html(), plain("")
    api.wait(api.start(site.url()))
    assert pages() == before + 1
    assert api.ok("GET", "/health").items() >= {"status": "ok", "workers": 1, "sinks": 1}.items()
    assert "//" not in api.get("/docs").text  # nothing is loaded from elsewhere
    assert "maxPagesPerDomain" in api.get("/openapi.json").text
