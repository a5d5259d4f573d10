import re
from itertools import product

import pytest

from crawler import limits
from crawler.model.options import Options
from crawler.urls.rules import PathGlobs, Rules


def reference(glob):
    """The glob as a regular expression: plainly right, but it backtracks."""

    def translate(match):
        return "(?:/.*)?" if match[1] else ".*" if match[2] else "[^/]*" if match[3] else re.escape(match[0])

    return re.compile(re.sub(r"(/\*\*+(?=/|$))|(\*\*+)|(\*)|.", translate, glob))


def strings(alphabet, longest):
    return ["/" + "".join(letters) for n in range(longest + 1) for letters in product(alphabet, repeat=n)]


def test_every_short_glob_agrees_with_the_reference():
    paths = strings("ab/", 4)
    for glob in strings(["a", "/", "*", "**"], 5):
        globs, expected = PathGlobs([glob]), reference(glob)
        assert list(filter(globs.match, paths)) == list(filter(expected.fullmatch, paths)), glob


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("/docs/**", "/docs /docs/ /docs/a/b", "/docs2 /a/docs"),
        ("/docs/*", "/docs/ /docs/a", "/docs /docs/a/b"),
        ("/**/a", "/a /b/c/a", "/ba /a/b"),
        ("**.html", "/a.html /a/b.html", "/a.htm /aXhtml"),
        ("/[a]+", "/[a]+", "/a"),
    ],
)
def test_globs(glob, inside, outside):
    assert list(filter(PathGlobs([glob]).match, f"{inside} {outside}".split())) == inside.split()


def test_many_stars_do_not_backtrack():
    assert not PathGlobs(["/" + "*a**a" * 20 + "b"]).match("/" + "a" * 2000)


@pytest.mark.parametrize(
    ("options", "path", "rule"),
    [
        ({}, "/a.PDF?x=1", "binary"),
        ({}, "/a.tar.gz", "binary"),
        ({"follow_binary": True}, "/a.pdf", None),
        ({}, "/pdf", None),
        ({}, "/a.pdf/", None),
        ({}, "/view?file=a.pdf", None),
        ({}, "/wiki/File:Map.png", None),
        ({}, "/wiki/Node.js", None),
        ({}, "/" + "a" * limits.URL_LENGTH, "url_length"),
        ({"include_paths": ["/docs/**"]}, "/blog", "path"),
        ({"include_paths": ["/docs/**"]}, "/docs?x=1", None),
        ({"include_paths": ["/docs/**"], "exclude_paths": ["/docs/old/**"]}, "/docs/%6Fld", "path"),
        ({"exclude_paths": ["/café"]}, "/caf%C3%A9", "path"),
        ({"exclude_paths": ["/caf%C3%A9"]}, "/caf%c3%a9", "path"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_skip(options, path, rule):
    assert Rules(Options(**options)).skip(f"http://a.test{path}") == rule


@pytest.mark.parametrize(
    ("options", "followed"),
    [
        ({"exclude_urls": [r"[?&]sort="]}, ["/docs/1", "/caf%C3%A9", "/blog"]),
        ({"include_urls": [r"\.test/docs/\d"]}, ["/docs/1", "/docs/1?sort=up"]),
        ({"include_urls": ["/docs/"], "exclude_urls": ["sort"]}, ["/docs/1"]),
        ({"include_urls": ["(?i)/CAFÉ$", "BLOG"]}, ["/caf%C3%A9"]),
        ({"include_urls": ["%C3"], "include_paths": ["/blog/**"]}, ["/caf%C3%A9", "/blog"]),
        ({"include_path_patterns": ["^/docs/1$"]}, ["/docs/1", "/docs/1?sort=up"]),
    ],
)
def test_expressions_filter_urls(options, followed):
    rules = Rules(Options(**options))
    paths = ["/docs/1", "/docs/1?sort=up", "/caf%C3%A9", "/blog"]
    assert [path for path in paths if not rules.skip(f"https://site.test{path}")] == followed


def test_an_expression_that_would_backtrack_for_ever_ends():
    assert Rules(Options(exclude_urls=["(a+)+$"])).skip(f"https://site.test/{'a' * 2000}!") is None
