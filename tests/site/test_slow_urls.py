"""A slow URL holds up neither its site's requests nor the promise about depths."""

import asyncio
import gzip
from collections import Counter

import pytest
import zstandard

from crawler.browser.programs import available
from tests.support.site import Reply, answer, hang, html, in_turn, plain, redirect, status


def after(site, paths, route):
    """Answers only once all these paths have been asked for."""

    async def handle(hit):
        while not set(paths) <= set(site.paths()):
            await asyncio.sleep(0.02)
        return await answer(route, hit)

    return handle


def depths(crawled):
    return {page["final_url"].split("/", 3)[3]: page["depth"] for page in crawled.page_lines}


def repeated(site):
    return {path: count for path, count in Counter(site.paths()).items() if count > 1}


async def test_a_chain_is_fetched_meanwhile_once_and_depths_stay_the_shortest(site, crawl):
    site.routes = {f"/c{number}": html(f"/c{number + 1}", title=f"c{number}") for number in range(1, 6)}
    site.routes |= {
        "/": html("/c1", "/slow", "/zebra"),
        "/slow": after(site, ["/end/", "/gone", "/flaky", "/foal"], html("/c5")),
        "/zebra": html("/foal"),
        "/foal": html(title="foal"),
        "/c6": html("/end", "/gone", "/flaky", "/forbidden"),
        "/end": redirect("/end/"),
        "/end/": html(title="end"),
        "/flaky": in_turn(status(500), html(title="flaky")),
        "/robots.txt": plain("User-agent: *\nDisallow: /forbidden"),
    }
    crawled = await crawl(site.url(), timeout_seconds=60, ignore_robots=False)
    near = {"": 0, "c1": 1, "slow": 1, "zebra": 1, "c2": 2, "foal": 2, "c3": 3, "c4": 4}
    assert depths(crawled) == near | {"c5": 2, "c6": 3, "end/": 4, "flaky": 4}
    assert repeated(site) == {"/flaky": 2} and "/forbidden" not in site.paths()
    fetched_at = {page["url"]: page["fetched_at"] for page in crawled.page_lines}
    assert fetched_at[site.url("/c4")] < fetched_at[site.url("/slow")]


async def test_a_prefetched_response_is_stored_as_it_came_and_leaves_nothing_in_redis(
    site, crawl, redis_server
):
    headers = [("Content-Encoding", "gzip"), ("Set-Cookie", "id=sesame"), ("X-Odd", b"\xe9")]
    body, recordings = "<title>Zipped</title><a href=/last>on</a>", []

    async def last(hit):
        recordings.extend(map(redis_server.client.hvals, redis_server.client.keys("*:recordings")))
        return html()

    site.routes = {"/": html("/a", "/slow"), "/slow": after(site, ["/last"], html()), "/a": html("/zipped")}
    site.routes |= {"/zipped": Reply(gzip.compress(body.encode()), headers=headers), "/last": last}
    crawled = await crawl(site.url(), timeout_seconds=60, formats=["html", "warc"], redis=redis_server.url)
    kept = b"".join(zstandard.decompress(each) for each in recordings[0] if each)
    assert b"Zipped" in kept and b"sesame" not in kept
    assert (crawled.pages["/zipped"]["html"], repeated(site)) == (body, {})
    archived = b"".join(gzip.decompress(each.read_bytes()) for each in crawled.folder.rglob("*.warc.gz"))
    assert b"Content-Encoding: gzip\r\n" in archived and b"X-Odd: \xe9\r\n" in archived
    assert not redis_server.client.keys("*:recordings") + redis_server.client.keys("*:prefetches")


@pytest.mark.skipif(not available(), reason="needs Chromium")
async def test_a_prefetched_page_is_rendered_once_and_its_drawn_links_are_followed(site, crawl):
    script = "fetch('/data').then(reply => reply.text()).then(text => root.innerHTML = text)"
    site.routes = {"/": html("/a", "/slow"), "/slow": after(site, ["/last"], html()), "/a": html("/app")}
    site["/app"] = Reply(f"<!doctype html><title>App</title><div id=root></div><script>{script}</script>")
    site.routes |= {"/data": plain("<p>Drawn</p><a href=/last>on</a>"), "/last": html()}
    crawled = await crawl(site.url(), timeout_seconds=60, render="auto")
    assert (crawled.pages["/app"]["rendered_with"], depths(crawled)["last"]) == ("browser", 3)
    assert repeated(site) == {}


@pytest.mark.parametrize(
    "limit", [{"max_pages": 5}, {"max_pages_per_domain": 5, "max_concurrent_requests": 2}]
)
async def test_prefetches_keep_within_the_limits_and_leave_room_for_the_retry(site, crawl, limit):
    leaves = [f"/b{number}" for number in range(6)]
    site.routes = {"/": html("/slow", "/a"), "/slow": in_turn(hang, html(title="Slow")), "/a": html(*leaves)}
    site.routes |= {leaf: html(title=leaf) for leaf in leaves}
    async with asyncio.timeout(60):
        crawled = await crawl(site.url(), timeout_seconds=2.5, **limit)
    assert crawled.status.pages == len(set(site.paths())) == 5
    assert repeated(site) == {"/slow": 2}
