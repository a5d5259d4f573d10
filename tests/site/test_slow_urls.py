"""A slow URL holds up neither its site's requests nor the promise about depths."""

import asyncio

import pytest

from tests.support.site import answer, hang, html, in_turn, redirect


def after(site, paths, route):
    """Answers only once all these paths have been asked for."""

    async def handle(hit):
        while not set(paths) <= set(site.paths()):
            await asyncio.sleep(0.02)
        return await answer(route, hit)

    return handle


async def test_the_next_depth_is_fetched_meanwhile_and_depths_stay_the_shortest(site, crawl):
    later = ["/b1", "/b2", "/b3"]
    site.routes = {
        "/": html("/slow", "/moved", "/a"),
        "/slow": after(site, later, html("/c")),
        "/moved": after(site, later, redirect("/b3")),
        "/a": html(*later),
        "/b1": html("/c"),
        "/b2": html(title="b2"),
        "/b3": html(title="b3"),
        "/c": html("/d"),
        "/d": html(title="d"),
    }
    crawled = await crawl(site.url(), max_concurrent_per_domain=3, timeout_seconds=60, max_retries=0)
    depths = {page["final_url"].rpartition("/")[2]: page["depth"] for page in crawled.page_lines}
    assert depths == {"": 0, "slow": 1, "a": 1, "b3": 1, "b1": 2, "b2": 2, "c": 2, "d": 3}
    assert [site.paths().count(path) for path in ("/b1", "/b2")] == [1, 1]


@pytest.mark.parametrize(
    "limit", [{"max_pages": 5}, {"max_pages_per_domain": 5}, {"max_concurrent_requests": 3}]
)
async def test_early_pages_leave_room_for_the_slow_urls_retry(site, crawl, limit):
    leaves = [f"/b{number}" for number in range(6)]
    site.routes = {"/": html("/slow", "/a"), "/slow": in_turn(hang, html(title="Slow")), "/a": html(*leaves)}
    site.routes |= {leaf: html(title=leaf) for leaf in leaves}
    async with asyncio.timeout(60):
        crawled = await crawl(site.url(), timeout_seconds=2.5, **limit)
    assert crawled.status.pages == (9 if "max_concurrent_requests" in limit else 5)
