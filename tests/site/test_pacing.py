"""Delays, retries and limits, as the site sees them. A gap may look a tenth short through noise."""

import itertools

from tests.support.processes import lines
from tests.support.site import Reply, address, hang_up, html, in_turn, plain, redirect, slow, status, tree

NOISE = 0.9


async def test_the_larger_of_our_delay_and_the_sites_holds_on_every_request(site, crawl):
    site[address(0), "/robots.txt"] = plain("User-agent: *\nCrawl-delay: 0.03")
    site[address(1), "/robots.txt"] = plain("User-agent: *\nCrawl-delay: 0.45")
    site.routes |= {"/": html("/1"), "/1": redirect("/2"), "/2": html()}
    site[address(0), "/2"] = in_turn(status(500), html())
    crawled = await crawl(site.url("/", address(0)), site.url("/", address(1)), min_delay_seconds=0.25)
    assert len(crawled.page_lines) == 4
    assert min(site.gaps(address(0))) >= 0.25 * NOISE
    assert min(site.gaps(address(1))) >= 0.45 * NOISE


async def test_jitter_only_adds(site, crawl):
    site.fallback = tree(12)
    await crawl(site.url("/0"), min_delay_seconds=0.02, jitter=8)
    assert min(site.gaps()) >= 0.02 * NOISE
    assert sum(site.gaps()) > 12 * 0.02 * 2


async def test_retry_after_holds_the_whole_domain(site, crawl):
    dated = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": "Sun, 06 Nov 1994 08:49:38 GMT"}
    refusals = [
        status(429, Retry_After="1"),
        Reply("", 503, dated),
        Reply("", 429, [("Retry-After", "1")] * 2),
    ]
    site["/"], site["/b"] = html("/a", "/b"), html()
    for number, refusal in enumerate(refusals):
        site[address(number), "/a"] = in_turn(refusal, html())
    site[address(3), "/a"] = status(429, Retry_After="7200")
    crawled = await crawl(*(site.url("/", address(n)) for n in range(4)), max_concurrent_per_domain=1)
    assert all(site.gaps(address(number))[2] >= NOISE for number in range(3))
    assert len(crawled.page_lines) == 10
    assert site.paths(address(3)) == ["/", "/a"]
    assert crawled.outcomes == {"/a": "discarded_after_retries", "/b": "discarded_after_retries"}


async def test_only_passing_failures_are_retried_and_retry_failed_asks_again(site, crawl):
    cases = {
        "408": (status(408), "timeout", 3),
        "429": (status(429), "discarded_after_retries", 3),
        "500": (status(500), "discarded_after_retries", 3),
        "reset": (hang_up, "connection_error", 3),
        "403": (status(403), "http_error", 1),
        "410": (status(410), "http_error", 1),
    }
    seeds = [site.url(f"/{name}", address(number)) for number, name in enumerate(cases)]
    site.routes = {f"/{name}": route for name, (route, _, _) in cases.items()}
    crawled = await crawl(*seeds, max_retries=2, backoff_base_seconds=0.1, backoff_max_seconds=5)
    for name, (_, outcome, attempts) in cases.items():
        discard = crawled.discards[f"/{name}"]
        assert (discard["outcome"], discard["attempts"]) == (outcome, attempts)
        assert site.paths().count(f"/{name}") == attempts
    _, first, second = site.gaps(address(2))
    assert first >= 0.1 * NOISE and second >= 0.2 * NOISE

    site.routes, site.fallback = {}, html()
    assert not (await crawl(*seeds)).pages
    assert set((await crawl(*seeds, retry_failed=True)).pages) == {"/408", "/429", "/500", "/reset"}


async def test_a_429_slows_the_domain_and_it_recovers(site, crawl):
    site.fallback = tree(30, fanout=30)
    site["/1"] = in_turn(status(429), html())
    await crawl(site.url("/0"), backoff_base_seconds=0.4, backoff_max_seconds=5, max_concurrent_per_domain=1)
    gaps = site.gaps()[2:]
    assert gaps[0] >= 0.4 * NOISE and gaps[1] >= 0.3 * NOISE and gaps[2] >= 0.2 * NOISE
    assert min(gaps[-15:]) < 0.2


async def test_a_delayed_domain_holds_up_no_other(site, crawl):
    site[address(0), "/robots.txt"] = plain("User-agent: *\nCrawl-delay: 200")
    site.fallback = tree(3)
    delayed = [site.url(f"/x{number}", address(0)) for number in range(1000)]
    crawled = await crawl(*delayed, *(site.url("/0", address(n)) for n in range(1, 21)), max_pages=60)
    assert (crawled.status.pages, crawled.status.queued, site.paths(address(0))) == (60, 1000, [])


async def test_a_dead_domain_is_probed_and_its_urls_are_not_burnt(site, crawl):
    dead, back = address(0), address(1)
    site[dead, "/"] = in_turn(html(*(f"/{n}" for n in range(5000))), hang_up)
    site[back, "/"] = in_turn(html(*(f"/{n}" for n in range(20))), hang_up, status(503), html())
    site["/robots.txt"] = status(404)

    async def outage(hit):
        probes = site.paths(back).count("/")
        return html() if hit.address == back and probes >= 4 else await hang_up(hit)

    site.fallback = outage
    crawled = await crawl(
        site.url("/", dead), site.url("/", back), backoff_base_seconds=0.01, backoff_max_seconds=5
    )
    assert (crawled.status.pages, crawled.status.discards) == (22, {"connection_error": 5000})
    assert sum(path != "/" for path in site.paths(dead)) < 10
    assert site.gaps(dead)[-1] >= 0.01 * 2**6 * NOISE


async def test_concurrency_limits(site, crawl):
    site.fallback = slow(0.03, tree(9))
    await crawl(*(site.url("/0", address(n)) for n in range(3)), max_concurrent_requests=4)
    changes = sorted([(hit.at, 1) for hit in site.hits] + [(hit.ended_at, -1) for hit in site.hits])
    assert 2 < max(itertools.accumulate(change for _, change in changes)) <= 4
    assert site.most_at_once() <= 2


def test_the_page_limit_is_exact_across_workers_and_can_be_raised(site, cli):
    site["/"] = html(*(f"/{number}" for number in range(100)))
    site.routes |= {f"/{number}": slow(0.02, html()) for number in range(100) if number % 3}
    command = "crawl", site.url(), "--min-delay-seconds=0", "--max-concurrent-per-domain=16"
    for limit, workers in (10, 4), (25, 1):
        assert "reached --max-pages" in cli.run(*command, "--max-pages", limit, "--workers", workers).stderr
        assert len(lines(cli.folder / "crawl-output/pages.jsonl")) == limit
    assert len(site.paths()) == len(set(site.paths()))


async def test_the_domain_limit_is_exact_bounds_the_queue_and_can_be_raised(site, crawl):
    site.fallback = tree(200, fanout=200)
    seeds = [site.url("/0", address(number)) for number in range(2)]
    for limit in 3, 8:
        crawled = await crawl(*seeds, max_pages_per_domain=limit, max_concurrent_per_domain=8)
        assert [len(site.paths(address(number))) for number in range(2)] == [limit, limit]
        assert (crawled.status.pages, crawled.status.stop_reason) == (2 * limit, "max_pages_per_domain")
        assert crawled.status.skipped == {"domain_limit": 2 * (200 - (3 * limit + 20))}
