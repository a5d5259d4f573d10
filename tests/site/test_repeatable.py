"""What a crawl stores depends on the site alone: not on delays, concurrency, workers or retries."""

import asyncio
import os
import random

import pytest

from tests.support.crawling import crawl_into, path_and_query
from tests.support.site import Reply, html, in_turn, redirect, slow, status

SEEDS = range(*map(int, os.environ.get("REPEATABLE_SEEDS", "0 3").split()))
"""Give a wider range, such as "0 100", for a soak."""


def tangled_site(chance):
    """Routes with copies, right and wrong canonicals, redirects, dead links and nearly fruitless shapes."""
    plain = [f"/{chance.choice(['a', 'b/c', 'docs'])}/{n}" for n in range(45)]
    copies = {f"{chance.choice(['/print', '/x', ''])}/copy{n}": chance.choice(plain) for n in range(15)}
    copies |= {f"{path}?from={n}": path for n, path in enumerate(chance.choices(plain, k=15))}
    tools = [f"/tool?{chance.choice(['id', 'do=diff&id', 'rev'])}={n}" for n in range(45)]
    moved = {f"/old/{n}": chance.choice([*plain, "/unlinked/1", "/unlinked/2"] * 9) for n in range(10)}
    moved |= {f"/r{n}": chance.choice(["/unlinked/1", "/unlinked/2", *moved]) for n in range(6)}
    paths = [*plain, *copies, *tools, *moved, "/gone", "/gone?id=1"]

    def links(count):
        marks = [""] * 9 + ["rel=nofollow"]
        return "".join(f'<a {chance.choice(marks)} href="{to}">on</a>' for to in chance.sample(paths, count))

    bodies = {path: f"<h1>{path}</h1>{links(3)}" for path in [*plain, *tools, "/unlinked/1", "/unlinked/2"]}
    bodies |= {copy: bodies[path] for copy, path in copies.items()}
    routes = {"/": Reply(links(45))} | {path: redirect(target) for path, target in moved.items()}
    for path, body in bodies.items():
        head = ""
        if path in tools and chance.random() < 0.93:
            head = "<meta name=robots content=noindex>"
        elif path in copies and chance.random() < 0.5:
            head = f'<link rel=canonical href="{copies[path]}">'
        elif chance.random() < 0.1:
            head = f'<link rel=canonical href="{chance.choice(paths)}">'
        routes[path] = Reply(f"{head}<nav>{links(1)}</nav><main>{body}</main>")
    return routes


def disturbed(routes, chance, *, stall_seconds):
    """The same answers, after random delays. A few come only at the second try, and one may stall."""
    routes = {path: slow(chance.choice([0, 0, 0.002, 0.01, 0.03]), route) for path, route in routes.items()}
    for path in chance.sample(sorted(routes), 4):
        routes[path] = in_turn(status(500), routes[path])
    if stall_seconds:
        first = chance.choice([path for path in routes if path.startswith(("/a/", "/docs/"))][:8])
        routes[first] = slow(stall_seconds, routes[first])
    return routes


def result(crawled):
    pages = {path: (page["depth"], path_and_query(page["final_url"])) for path, page in crawled.pages.items()}
    return pages, crawled.outcomes, crawled.status.skipped.get("fruitless")


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_crawl_stores_what_it_would_with_one_request_at_a_time(site, tmp_path, seed):
    chance = random.Random(seed)
    site.routes = routes = tangled_site(chance)
    expected = await crawl_into(tmp_path / "alone", site.url(), max_concurrent_per_domain=1)
    assert {"duplicate", "noindex"} <= set(expected.outcomes.values())

    for run, workers in enumerate([1, 1 + seed % 3]):
        is_stalled = run == 0 and seed % 3 == 0  # for long enough that the next depth is requested early
        site.routes = disturbed(routes, chance, stall_seconds=2.5 * is_stalled)
        concurrency = chance.choice([2, 5, 16, 64])
        async with asyncio.timeout(60):
            crawled = await crawl_into(
                tmp_path / str(run), site.url(), max_concurrent_per_domain=concurrency, workers=workers
            )
        assert result(crawled) == result(expected)


@pytest.mark.parametrize("limit", [{}, {"max_concurrent_requests": 2}])
async def test_the_plainest_url_keeps_its_turn_through_retries_far_into_a_site(site, crawl, limit):
    site.routes = {f"/{n}": html() for n in range(60)} | {f"/z/{n}/{n}": html() for n in range(40)}
    copy = Reply("<h1>The same</h1>")
    site.routes |= {"/plain": in_turn(status(500), status(500), copy), "/z/print/plain": copy}
    site["/"] = html(*site.routes)
    async with asyncio.timeout(60):
        crawled = await crawl(site.url(), backoff_base_seconds=0.2, backoff_max_seconds=1, **limit)
    assert crawled.outcomes == {"/z/print/plain": "duplicate"}
    assert site.paths().count("/z/print/plain") == 1
