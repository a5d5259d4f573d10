"""robots.txt as a crawl meets it. Each loopback address is a site of its own."""

import gzip
import re

from crawler import limits
from tests.support.site import Reply, address, hang_up, html, in_turn, plain, redirect, status

RULES = plain("User-agent: *\nDisallow: /i.php?search=")
OPEN, OBEYED = ["/", "/i.php?p=1", "/i.php?search=x"], ["/", "/i.php?p=1"]


async def test_each_answer_to_robots_txt_has_its_meaning(site, crawl, caplog):
    site["/r1"], site["/r2"] = redirect(site.url("/r2", address(99))), RULES
    cases = [
        (plain(b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /"), [], "robots_disallowed"),
        (RULES, OBEYED, "robots_disallowed"),
        (
            Reply(gzip.compress(RULES.body.encode()), headers={"Content-Encoding": "gzip"}),
            OBEYED,
            "robots_disallowed",
        ),
        (plain("User-agent: *\nDisallow: /\n\nUser-agent: tiptoebot\nAllow: /"), OPEN, None),
        (status(404), OPEN, None),
        (status(403), OPEN, None),
        (html(title="Not found"), OPEN, None),
        (in_turn(status(503), status(503), RULES), OBEYED, "robots_disallowed"),
        (status(503), [], "robots_unreachable"),
        (status(429), [], "robots_unreachable"),
        (hang_up, [], "robots_unreachable"),
        (redirect("/r1", 301), [*OBEYED, "/r1"], "robots_disallowed"),
        (redirect("/robots.txt"), OPEN, None),
        (plain("User-agent: *\nCrawl-delay: 301"), [], "robots_disallowed"),
        (plain(f"{RULES.body}\n{'#' * limits.ROBOTS_BYTES}\nDisallow: /"), OBEYED, "robots_disallowed"),
    ]
    for number, (route, _, _) in enumerate(cases):
        site[address(number), "/robots.txt"] = route
    site["/"], site.fallback = html(*OPEN), html()
    crawled = await crawl(
        *(site.url("/", address(n)) for n in range(len(cases))), allow_private_addresses=True
    )
    for number, (_, paths, outcome) in enumerate(cases):
        discards = [each for each in crawled.discard_lines if f"//{address(number)}:" in each["url"]]
        assert sorted(site.paths(address(number))) == paths, number
        assert [each["outcome"] for each in discards] == [outcome] * bool(outcome), number
    assert (
        sum("301 s, which is over `max_crawl_delay" in each["reason"] for each in crawled.discard_lines) == 1
    )
    assert "is read only as far as 512 KiB" in caplog.text
    assert "robots.txt counts as absent: its redirects loop" in caplog.text


async def test_the_last_good_copy_serves_when_the_daily_refresh_fails(site, crawl, redis_server):
    site["/robots.txt"], site["/"], site.fallback = (
        in_turn(RULES, status(500)),
        html(*OPEN),
        html(title="Leaf"),
    )
    await crawl(site.url(), max_pages=1, redis=redis_server.url)
    (key,) = redis_server.client.keys("crawler:_robots:*")
    redis_server.client.set(key, re.sub(rb"@stale_at=\d+", b"@stale_at=1", redis_server.client.get(key)))
    crawled = await crawl(site.url(), max_pages=10, redis=redis_server.url)
    assert (sorted(crawled.pages), list(crawled.outcomes.values())) == (OBEYED, ["robots_disallowed"])
    assert sum(hit.path == "/robots.txt" for hit in site.hits) == 5


async def test_ignore_robots_does_not_even_ask(site, crawl):
    site["/robots.txt"], site["/"] = plain("User-agent: *\nDisallow: /"), html()
    crawled = await crawl(site.url(), ignore_robots=True)
    assert [hit.path for hit in site.hits] == list(crawled.pages) == ["/"]
