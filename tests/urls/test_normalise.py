import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.urls.normalise import canonical, key, request_url, resolve, resolve_plain, twin_key

SUITE = Path(__file__).parents[3] / "shared/suites/url/urltestdata.json"
SITE = "http://a.test"
PIECES = """/ / ? & & = # % %2 %2e %2F %41 %7e %25 %3F %26 %34 . .. ; a B 1 @ é + \\ utm_x %75tm_x fbclid
;jsessionid= ;%6Asessionid=1 ;PHPSESSID=x"""
TAILS = st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=12).map("".join)


def key_of(path, mode="normalise"):
    return key(request_url(resolve(path, SITE), mode), mode)


def test_the_short_cut_for_plain_links_agrees_with_the_url_parser():
    chance, taken = random.Random(1), 0
    starts = ["", "", "http://", "https://", "http://a.test", "https://xn--", "http://0x", "http://a.1", "//"]
    pieces = [*PIECES.split(), *"////aaz-_~,:()'^| ", "xn--", "%2E", ":80"]
    for _ in range(60_000):
        href = chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randrange(6)))
        if url := resolve_plain(href, SITE, SITE + "/folder/"):
            assert url == resolve(href, SITE + "/folder/page?query"), href
            taken += 1
    assert taken > 1000


@pytest.mark.skipif(not SUITE.exists(), reason="the web-platform-tests URL suite is absent")
def test_web_platform_tests():
    cases = [case for case in json.loads(SUITE.read_text()) if isinstance(case, dict)]
    expected = [case["href"] if case.get("protocol") in ("http:", "https:") else None for case in cases]
    assert (sum(map(bool, expected)), sum("failure" in case for case in cases)) == (247, 267)
    assert [resolve(case["input"], case["base"]) for case in cases] == expected


@pytest.mark.parametrize(
    ("href", "base", "url"),
    [
        ("x", "/forum/", "/forum/x"),
        ("../next/", "/core/start/", "/core/next/"),
        (" \n/a\tb c ", "/", "/ab%20c"),
        ("HTTP://A.test:80", "/", "/"),
        ("/a\0b", "/", "/a%00b"),
        ("/a\ud800", "/", "/a%EF%BF%BD"),
        ("http://[oops", "/", None),
        ("mailto:a@a.test", "/", None),
    ],
)
def test_resolve(href, base, url):
    assert resolve(href, SITE + base) == (url and SITE + url)


@pytest.mark.parametrize("path", ["/i.php?/topic/1/", "/f.php?flag", "/s?b=2&a=1&&c=%7e+", "/%7e;v=1", "/@a"])
def test_requests_are_as_written(path):
    assert request_url(resolve(path, SITE), "normalise") == SITE + path


@pytest.mark.parametrize(
    ("mode", "path"), [("normalise", "/d?a=1"), ("strip", "/d"), ("keep", "/d;jsessionid=1?utm_id=2&a=1")]
)
def test_query_modes(mode, path):
    assert request_url("http://user:secret@a.test/d;jsessionid=1?utm_id=2&a=1#top", mode) == SITE + path


@pytest.mark.parametrize(
    "paths",
    ["/d /d#a /d#b /d?utm_source=x /d;jsessionid=1F2E /d?", "/s?a=1&b=2 /s?b=2&a=1", "/~é /%7e%c3%a9"],
)
def test_one_page(paths):
    assert len({key_of(path) for path in paths.split()}) == 1


def test_different_pages():
    paths = """/Page /page /n?sid=7 /n?sid=8 /r?ref=main /r?ref=dev /core/start /core/start/ /a/b /a%2Fb
        /s?a=1&a=2 /s?a=2&a=1 /s?a=1%26a=2 /s?a=+ /s?a=%2B""".split()  # noqa: SIM905
    assert len({key_of(path) for path in paths}) == len(paths)
    assert key_of("/s?a=1&b=2", "keep") != key_of("/s?b=2&a=1", "keep")


def test_twins_need_the_same_folder_query_and_body():
    def twin(path, body=b"page"):
        return twin_key(SITE + path, "normalise", body)

    assert twin("/a") == twin("/a/") == twin("/a/index.html") != b""
    assert twin("/") == twin("/index.php")
    assert len({twin("/a"), twin("/a/", b"other"), twin("/b"), twin("/a?x"), twin("/")}) == 5
    assert twin("/a.html") == b""


@pytest.mark.parametrize("mode", ["normalise", "strip", "keep"])
@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(tail=TAILS)
def test_normalising_is_idempotent(mode, tail):
    request = request_url(resolve(f"{SITE}/{tail}"), mode)
    assert request_url(request, mode) == resolve(request) == request
    spelling = canonical(request, mode)
    assert canonical(spelling, mode) == spelling
