"""Starting a crawl, and what is done with it afterwards."""

import asyncio
import csv
import socket
import socketserver
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from crawler.frontier.accounts import Accounts
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from tests.api.dashboard.user import User
from tests.api.servers import OPEN, Api, serve, stop
from tests.support.site import hang_up, html, slow, status, tree


def test_a_crawl_at_its_limit_goes_on_without_fetching_a_page_twice(user, site):
    site.fallback = tree(12)
    user.fill_in(site.url("/0"), {"Page limit": "3"})
    user.field("What to crawl").select_option("The whole site")
    user.start()
    user.sees("Stopped at its page limit, with 3 pages")
    user.field("Page limit").fill("2")
    user.press("Go on")
    expect(user.field("Page limit")).to_have_js_property(
        "validationMessage", "Type a whole number of 4 or more."
    )
    user.field("Page limit").fill("1,000")
    user.press("Go on")
    user.sees("Finished with 12 pages")
    assert sorted(site.paths()) == sorted(f"/{number}" for number in range(12))


def test_an_earlier_crawl_shows_its_options_and_is_downloaded_run_again_and_removed(user, site, page, api):
    site["/"], site["/a"] = html("/a", "/gone", "/old/b", text="Welcome"), html(text="Apples")
    first = user.crawl(site.url(), "options", maxPages=7, excludePaths=["/old/**"], fields={"name": "title"})
    user.sees("Page limit 7", "Never these sections /old and all under it")

    def download(choice):
        user.press("Download")
        with page.expect_download() as saving:
            user.press(choice)
        return saving.value.path()

    with zipfile.ZipFile(download("Pages as text files")) as archive:
        assert sum(b"Apples" in archive.read(name) for name in archive.namelist()) == 1
    rows = csv.DictReader(download("What failed").read_text("utf-8-sig").splitlines())
    assert [row["url"] for row in rows] == [site.url("/gone")]

    user.follow("Run again")
    user.sees("Never these sections: /old")
    second = user.start()
    assert second != first and api.wait(second)["options"] == api.status(first)["options"]

    user.open(first)
    expect(page.get_by_role("link", name="Run again")).to_have_attribute("href", f"#/new?from={first}")
    user.press("Remove")
    user.press("Keep it")
    user.press("Remove")
    user.press("Remove for good")
    user.sees("Your crawls")
    assert not (api.directory / first).exists() and (api.directory / second).exists()
    user.open(first)
    user.sees("This crawl is not here")
    assert first in page.url


def test_a_site_that_goes_down_gives_a_warning_and_a_retry(user, site):
    site["/"], site.fallback = html(*(f"/{number}" for number in range(20))), hang_up
    site["/robots.txt"], site["/0"] = status(404), html()
    user.crawl(site.url(), maxRetries=0)
    user.sees_status("Incomplete")
    user.sees("Much of the site is missing", "It got 2 pages, and could not get 19 addresses")
    site.fallback = html()
    user.press("Try again")
    user.sees("Finished with 21 pages")


def test_sections_mean_what_people_type(user, site, api):
    paths = ["/guide", "/guide/a/b", "/guidelines", "/tutorial/1", "/faq/", "/faq/x.php", "/blog/1"]
    site["/"], site.fallback = html(*paths), html()
    for fields, stored in [
        ({"Only these sections": "/guide"}, ["/guide", "/guide/a/b"]),
        ({"Only these sections": "/tutorial/**, /faq/**"}, ["/tutorial/1", "/faq/", "/faq/x.php"]),
        ({"Never these sections": f"guide* {site.url('/blog/')},*.php"}, ["/tutorial/1", "/faq/"]),
    ]:
        user.fill_in(site.url(), fields)
        assert {each["url"] for each in api.results(user.start())} == set(map(site.url, ["/", *stored]))
    user.fill_in(site.url(), {"Only these sections": "/gide"})
    user.start()
    user.sees("Only the first page was fetched", "“Only these sections” '/gide/**' matched no URL")


def test_collapsed_options_hide_nothing_and_a_mended_error_goes(user, page):
    user.fill_in("ftp://127.0.0.1/", {"Only these sections": "/guide", "Link depth": "-1"})
    page.get_by_text("More options", exact=False).last.click()
    expect(user.field("Link depth")).to_be_hidden()
    user.sees("Only these sections: /guide")
    problem = user.main.get_by_role("alert")
    for label, message in [("Link depth", "whole number from 0 to 500"), ("Web address", "only http://")]:
        user.press("Start crawl")
        expect(problem).to_contain_text(message)
        expect(user.field(label)).to_be_focused()
        user.field(label).fill("1")
        expect(problem).to_have_count(0)


def test_a_double_click_acts_once(user, site, page, api):
    site.fallback, sent = slow(0.05, tree(5000)), []
    site["/"] = html("/0")
    page.on("request", lambda request: request.method != "GET" and sent.append(request.method))

    def double_click(name, then):
        """The second click comes after the first has had its effect, and lands on whatever is there."""
        box = user.button(name).bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 10)
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            user.sees_status(then)

    user.fill_in(site.url(), {"Page limit": ""})
    user.button("Start crawl").evaluate("button => { button.click(); button.click(); }")
    user.sees_status("Crawling")
    for name, then in [("Pause", "Paused"), ("Resume", "Crawling"), ("Cancel", "Cancelled")]:
        double_click(name, then)
    assert sent == ["POST", "POST", "POST", "DELETE"]
    assert api.status(user.crawl_id())["status"] == "cancelled"
    expect(page.get_by_role("dialog")).to_have_count(0)


class PlainHttp(socketserver.BaseRequestHandler):
    """Answers a TLS handshake as a server without TLS does."""

    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@pytest.fixture
def ports():
    """A port that is closed, and one that has no TLS."""
    with socket.socket() as closed, socketserver.TCPServer(("127.0.0.1", 0), PlainHttp) as plain:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=plain.serve_forever, args=[0.01]).start()
        yield closed.getsockname()[1], plain.server_address[1]
        plain.shutdown()


@pytest.mark.parametrize("mistake", ["path", "port", "scheme"])
def test_a_wrong_address_is_explained_in_the_forms_words(user, site, ports, mistake):
    url, cause, step = {
        "path": (site.url("/nope"), "Not found", "Check its spelling"),
        "port": (f"http://127.0.0.1:{ports[0]}/", "Nothing answers", "Check the address"),
        "scheme": (f"https://127.0.0.1:{ports[1]}/", "No secure connection", "with http:// instead"),
    }[mistake]
    user.crawl(url, maxRetries=0)
    user.sees(cause, step)
    for jargon in ("_error", "_ssl", "--", "maxRetries"):
        expect(user.main).not_to_contain_text(jargon)
    user.follow("Try with http://" if mistake == "scheme" else "Change and run again")
    expect(user.field("Web address")).to_have_value(url.replace("https", "http"))


def test_a_refresh_shows_what_changed_and_can_go_past_its_limit(user, site):
    site["/"], site.fallback = html("/a", "/b", title="Home"), html(title="Old")
    user.crawl(site.url(), "changes", maxPages=4)
    site["/"], site["/a"] = html("/a", "/b", "/c", title="Home"), status(404)
    site["/c"] = html("/d", "/e", title="Cherries")
    user.press("Refresh now")
    expect(user.rows).to_have_text(["Home"])
    user.follow("Removed 1")
    user.sees("/a Not found")
    user.follow("Added 2")
    expect(user.rows).to_have_text(["Cherries", "Old"])
    user.follow("Overview")
    user.press("Go on")
    user.sees("Finished with 5 pages", "1 page added, 0 changed, 0 removed")


def test_a_server_with_keys(cluster, redis_server, site, page):
    """A key is asked for, a top-up unsticks the list, a fault is shown, and so is the server's loss."""

    def in_redis(action):
        async def run():
            async with RedisClient(redis_server.url) as server:
                return await action(server)

        with ThreadPoolExecutor() as threads:  # this thread has Playwright's loop
            return threads.submit(asyncio.run, run()).result()

    key, _ = in_redis(lambda server: Accounts(server).create(credits=2))
    cluster.start("worker")
    cluster.start("sink", "-o", "out")
    server = serve(cluster, *OPEN)
    api, site.fallback = Api(server.url, key), tree(5)
    user, crawl_id = User(page, api), api.start(site.url("/0"))
    page.set_viewport_size({"width": 390, "height": 500})
    user.open(crawl_id, "pages")
    for given, shown in (("wrong", "unknown or revoked"), (key, "Out of credits")):
        user.field("API key").fill(given)
        user.press("Continue")
        user.sees(shown)
    expect(user.rows).to_have_count(2)
    in_redis(lambda server: Accounts(server).add_credits(key, 10))
    expect(user.rows).to_have_count(5)
    user.press("Download")
    with page.expect_download() as saving:
        user.press("Pages as data")
    assert len(saving.value.path().read_text().splitlines()) == 5

    site["/slow"] = slow(60, html())
    broken = api.start(site.url("/slow"))
    in_redis(lambda server: Admin(server).fail(broken, "its plug-in is gone"))
    user.open(broken)
    user.sees("A fault on the server stopped the crawl", "its plug-in is gone", "Go on")

    stop(server)
    user.follow("Pages")
    page.mouse.wheel(0, 2000)
    expect(page.get_by_text("The server does not answer.")).to_be_in_viewport(ratio=1)
