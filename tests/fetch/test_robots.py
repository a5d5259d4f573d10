import base64
import json
import tracemalloc
from pathlib import Path

import pytest

from crawler import limits
from crawler.sitefiles.robots import Robots, product_token
from crawler.visit.robots_rules import new_robots_cache

SUITE = Path(__file__).parents[3] / "shared/suites/robots/cases.jsonl"


def allows(body, path, agents=("TiptoeBot/1.0",)):
    return Robots(body if isinstance(body, bytes) else body.encode(), agents).allows(f"http://a.test{path}")


@pytest.mark.skipif(not SUITE.exists(), reason="Google's robots.txt suite is absent")
def test_standard_cases_of_googles_suite():
    cases = map(json.loads, SUITE.read_text().splitlines())
    cases = [case for case in cases if case["kind"] == "standard" and "note" not in case]
    assert len(cases) == 125
    for case in cases:
        robots = Robots(base64.b64decode(case["robots"]), [case["agent"]])
        assert robots.allows(case["url"]) == case["allowed"], case["source"]


@pytest.mark.parametrize(
    ("agent", "token"),
    [
        ("TiptoeBot/1.0 (+https://otherbot.test/)", "tiptoebot"),
        ("MJ12bot", "mj12bot"),
        ("Mozilla/5.0 (compatible; FooBot/1.0; +http://foo.test/bot)", "foobot"),
        ("Mozilla/5.0 (compatible; archive.org_bot +http://a.test)", "archive.org_bot"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Foo/1) Chrome/120", "foo"),
        ("Mozilla/5.0 (X11; Linux) Chrome/120 Foo-Spider/2", "foo-spider"),
        ("Mozilla/5.0 (compatible; MSIE 9.0; FooBot)", "foobot"),
        ("Mozilla/5.0 (X11; Linux) Firefox/130 (+mailto:bot@a.test)", "mozilla"),
    ],
)
def test_product_token(agent, token):
    assert product_token(agent) == token
    assert not allows(f"User-agent: *\nAllow: /\nUser-agent: {token.upper()}\nDisallow: /", "/", [agent])


@pytest.mark.parametrize("name", ["Tiptoe", "Bot", "t", "TiptoeBot-News", "TiptoeBot2", ""])
def test_part_of_a_name_is_another_name(name):
    assert allows(f"User-agent: {name}\nDisallow: /", "/x")
    assert not allows(f"User-agent: {name}\nAllow: /\nUser-agent: *\nDisallow: /", "/x")


def test_our_groups_merge_and_replace_the_general_one():
    body = "User-agent: tiptoebot/2\nDisallow: /a\nUser-agent: *\nDisallow: /\n"
    body += "User-agent: TiptoeBot\nDisallow: /b"
    assert [allows(body, path) for path in ("/a", "/b", "/c")] == [False, False, True]
    assert allows("User-agent: TiptoeBot\nDisallow:\nUser-agent: *\nDisallow: /", "/x")


@pytest.mark.parametrize("between", ["", "Sitemap: /s.xml", "Crawl-delay: 1", "Unknown: x"])
def test_only_a_rule_ends_a_list_of_agents(between):
    assert not allows(f"User-agent: TiptoeBot\n{between}\nUser-agent: Other\nDisallow: /", "/x")


def test_every_agent_must_be_allowed():
    body = "User-agent: A\nDisallow: /a\nCrawl-delay: 2\nUser-agent: *\nDisallow: /b\nCrawl-delay: 7"
    assert [allows(body, path, ["A/1", "B/1"]) for path in ("/a", "/b", "/c")] == [False, False, True]
    assert Robots(body.encode(), ["A/1", "B/1"]).delay == 7
    assert Robots(body.encode(), ["A/1"]).delay == 2


@pytest.mark.parametrize(
    ("rule", "forbidden", "allowed"),
    [
        (b"/i.php?search=", "/i.php?search=x", "/i.php?p=1"),
        (b"/*.pdf$", "/a/b.pdf", "/a/b.pdf?x"),
        ("/é".encode(), "/%c3%a9", "/%C3%A8"),
        (b"/caf\xe9", "/caf%E9", "/caf%E8"),
        (b"/%8f%a4", "/%8F%A4", "/%95%A4"),
        (b"/%7Ea", "/~a", "/~b"),
        (b"/a%2Fb", "/a%2fb", "/a/b"),
        (b"/a b # note", "/a%20b", "/a"),
        ("/a\u2028b".encode(), "/a%E2%80%A8b", "/a"),
        (b"/", "/robots.txt2", "/robots.txt"),
    ],
)
def test_rules_match_octets(rule, forbidden, allowed):
    body = b"User-agent: *\rDisallow: " + rule
    assert (allows(body, forbidden), allows(body, allowed)) == (False, True)


def test_a_rules_length_is_its_octets():
    body = "User-agent: *\nDisallow: /private/\nAllow: /*?page="
    assert [allows(body, path) for path in ("/private/x?page=2", "/x?page=2")] == [False, True]
    assert allows("User-agent: *\nDisallow: /%61\nAllow: /a", "/a")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks(encoding):
    assert not allows("User-agent: *\r\nDisallow: /\r\n".encode(encoding), "/x")


@pytest.mark.parametrize(
    ("value", "delay"),
    [("2.5", 2.5), ("0,5", 0.5), ("10 seconds", 10), ("1e9", 1e9)]
    + [(nonsense, 0) for nonsense in ("", "-1", "nan", "inf", "soon")],
)
def test_delay(value, delay):
    assert Robots(f"User-agent: *\nCrawl-delay: {value}".encode(), ["A"]).delay == delay


def test_a_delay_belongs_to_the_agents_just_above_it():
    body = b"User-agent: A\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 1\nUser-agent: B\nCrawl-delay: 60"
    assert [Robots(body, [agent]).delay for agent in "ABC"] == [9, 60, 1]


def test_sitemaps_are_as_written():
    body = "Sitemap: /a.xml\nUser-agent: B\nSITEMAP:https://b.test/É.xml # note\nSitemap:\n"
    assert Robots(body.encode(), ["A"]).sitemaps == ["/a.xml", "https://b.test/É.xml"]


@pytest.mark.parametrize("beyond", [b"", b"lic\nAllow: /\n"])
def test_a_line_cut_by_the_limit_does_not_count(beyond):
    start, end = b"User-agent: *\n", b"\nDisallow: /\nAllow: /pub"
    body = start + b"#" * (limits.ROBOTS_BYTES - len(start + end)) + end
    assert not allows(body + beyond, "/pub")
    assert allows(start + end, "/pub")


def test_hostile_files_are_answered():
    assert allows("User-agent: *\nDisallow: /" + "*a" * 2000 + "b$", "/" + "a" * 8000)
    agents = "".join(f"User-agent: a{n}\n" for n in range(12_000))
    rules = "".join(f"Disallow: /{n}/\n" for n in range(12_000))
    assert not allows(f"User-agent: *\n{agents}{rules}", "/11999/")


def test_a_worker_keeps_the_rules_of_5000_sites_in_the_memory_that_it_reckons():
    cache = new_robots_cache()
    tracemalloc.start()
    for site in range(5000):
        rules = "".join(
            f"Disallow: /{site}/folder-{number}/{'*?page=' * (number % 2)}\n" for number in range(30)
        )
        cache[(), str(site)] = Robots(f"User-agent: *\n{rules}".encode(), ["TiptoeBot"])
        if site == 199:
            used, reckoned = tracemalloc.get_traced_memory()[0], cache.currsize
            tracemalloc.stop()
    assert len(cache) == 5000
    assert 0.8 < used / reckoned < 1.2
