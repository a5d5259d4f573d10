"""What a caller does with a crawl after starting it."""

import csv
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.api.native.downloads import _csv_row
from tests.api.servers import refusal
from tests.support.processes import wait_until
from tests.support.site import Reply, html


@pytest.fixture
def shop(site):
    site["/"] = html("/a", "/b", "/gone", "/logo.png", title="Home", text="Welcome")
    site["/a"] = html("/gone", title="Apples", text="Crisp")
    site["/b"] = html(title="Bread", text="Warm")
    return site


def test_the_options_of_a_crawl_start_its_like(api, shop):
    asked = {"maxPages": 2, "formats": ["fitMarkdown"], "fields": {"name": "title"}, "headers": {"X-A": "b"}}
    first = api.wait(api.start(shop.url("/"), **asked))
    options = first["options"]
    assert (options["maxPages"], options["formats"]) == (2, ["fields", "fitMarkdown"])
    assert not {"headers", "cookies", "proxy", "userAgents"} & options.keys()
    again = api.wait(api.start(first["url"], **options))
    assert (again["options"], again["warning"]) == (options, None)


def test_resuming_raises_a_limit_within_the_servers_bounds(api, shop):
    crawl_id = api.start(shop.url("/"), maxPages=1)
    assert api.wait(crawl_id)["stopReason"] == "max_pages"
    path = f"/crawl/{crawl_id}/resume"
    assert refusal(api.post(path, json={"maxDepth": 1})) == (400, "invalid_request")
    assert refusal(api.post(path, json={"proxy": "http://127.0.0.1:1"})) == (400, "invalid_request")
    reply = api.ok("POST", path, maxPages=10, maxConcurrentPerDomain=50)
    assert reply["warning"] == "maxConcurrentPerDomain was set to 2, this server's limit"
    assert api.wait(crawl_id)["options"]["maxPages"] == 10
    assert sorted(each["title"] for each in api.results(crawl_id)) == ["Apples", "Bread", "Home"]


def test_resuming_retries_what_failed(api, shop):
    bread, shop["/b"] = shop.routes["/b"], Reply(status=503)
    crawl_id = api.start(shop.url("/"), maxRetries=0)
    assert api.wait(crawl_id)["retriable"] == 1
    shop["/b"] = bread
    api.ok("POST", f"/crawl/{crawl_id}/resume", retryFailed=True)
    status = api.wait(crawl_id)
    assert (status["counters"]["pages"], status["retriable"]) == (3, 0)


def test_why_names_the_pages_that_link_to_a_url(api, shop):
    api.wait(crawl_id := api.start(shop.url("/")))

    def why(url):
        return api.get(f"/crawl/{crawl_id}/why", params={"url": url})

    gone = why(shop.url("/gone")).json()
    assert (gone["state"], gone["rule"], gone["linkedFromCount"]) == ("discarded", "http_error", 2)
    assert gone["linkedFrom"] == [shop.url("/"), shop.url("/a")]
    assert why(shop.url("/b")).json()["state"] == "stored"
    assert "followBinary" in why(shop.url("/logo.png")).json()["detail"]
    assert refusal(why("not a url")) == (400, "invalid_request")


def test_downloads(api, shop):
    api.wait(crawl_id := api.start(shop.url("/")))

    def download(wanted):
        return api.get(f"/crawl/{crawl_id}/download", params={"format": wanted})

    lines = download("jsonl")
    assert lines.headers["content-disposition"] == f'attachment; filename="{crawl_id}-pages.jsonl"'
    assert sorted(json.loads(line)["title"] for line in lines.iter_lines()) == ["Apples", "Bread", "Home"]
    with zipfile.ZipFile(io.BytesIO(download("markdown").content)) as archive:
        files = {name.partition("/")[2]: archive.read(name).decode() for name in archive.namelist()}
    assert files.keys() == {"index.md", "a.md", "b.md"} and "Warm" in files["b.md"]
    [row] = csv.DictReader(io.StringIO(download("csv").content.decode("utf-8-sig")))
    assert (row["url"], row["outcome"], row["statusCode"]) == (shop.url("/gone"), "http_error", "404")
    assert refusal(download("xml")) == (400, "invalid_request")


def test_there_is_no_markdown_of_a_crawl_that_stores_nothing(api, shop):
    api.wait(crawl_id := api.start(shop.url("/"), noStore=True))
    assert refusal(api.get(f"/crawl/{crawl_id}/download?format=markdown")) == (409, "no_content")


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", '="a";=1'])
def test_a_csv_cell_stays_text(formula):
    assert list(csv.reader([_csv_row([formula, None, 404]).decode()])) == [[f"'{formula}", "", "404"]]


def test_a_refresh_tells_what_changed(api, shop):
    crawl_id = api.start(shop.url("/"))
    assert api.wait(crawl_id)["changes"] is None
    assert api.follow(f"/crawl/{crawl_id}/changes", "changes") == []
    shop["/a"], shop["/b"] = html("/c", title="Apples", text="Soft"), Reply(status=404)
    shop["/c"] = html(title="Cheese", text="Ripe")
    with ThreadPoolExecutor() as pool:  # a double click
        list(pool.map(lambda _: api.ok("POST", f"/crawl/{crawl_id}/refresh"), range(2)))
    changes = api.follow(f"/crawl/{crawl_id}/changes", "changes")
    expected = {"changed": shop.url("/a"), "removed": shop.url("/b"), "added": shop.url("/c")}
    assert {each["change"]: each["url"] for each in changes} == expected
    status = api.wait(crawl_id)
    assert (status["url"], status["refreshing"]) == (shop.url("/"), False)
    assert status["changes"] == {"added": 1, "changed": 1, "removed": 1}
    assert sorted(each["title"] for each in api.results(crawl_id)) == ["Apples", "Cheese", "Home"]


@pytest.mark.parametrize("delay", [0, 1], ids=["ended", "running"])
def test_removing_a_crawl_takes_its_files(api, shop, delay):
    crawl_id = api.start(shop.url("/"), minDelaySeconds=delay)
    folder = api.directory / crawl_id
    wait_until(folder.exists)
    if delay:
        assert refusal(api.post(f"/crawl/{crawl_id}/refresh")) == (409, "not_ended")
    else:
        api.wait(crawl_id)
    assert api.ok("DELETE", f"/crawl/{crawl_id}?remove=true") == {"id": crawl_id, "status": "removed"}
    assert not folder.exists()
    assert refusal(api.get(f"/crawl/{crawl_id}")) == (404, "not_found")
