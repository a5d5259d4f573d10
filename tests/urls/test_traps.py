import gzip
import json
from html import escape
from pathlib import Path
from urllib.parse import quote

import lxml.html
import pytest

from crawler.urls.normalise import request_url, resolve
from crawler.urls.traps import trap_reason

PAGES = Path(__file__).parents[3] / "shared/suites/pages"
MANUALS = [Path("/usr/share/doc/postgresql-doc-15/html"), Path("/usr/share/doc/python3.11/html")]
SITE = "http://a.test"
HONEST = """/page/1234 /?page=9999 /2020/01/01/01 /2012/12/12/12/12/12 /2020/01/02/01/02/01
/0/0/0 /tiles/1/1/1/1.png
/github.com/foo/foo/tree/main/foo/foo /foo/foo/blob/main/src/main/java/io/foo/foo/Foo.java
/maven2/org/apache/maven/maven/3.0/maven-3.0.pom /doc/com/google/cloud/a/b/1.0/com/google/cloud/a/b/B.html
/docs/api/java.base/java/util/class-use/List.html /node_modules/a/node_modules/b/node_modules/c/node_modules/d
/shop/all/all/all/all /find/size/0/colour/0/brand/0/price/0/sort/0/page/0 /a/a/a/aaa.html
/web/2020/https://a.test/web/ /?id=1&id=2&id=3 /?a=1&a=1 /?f=&f=&f=&f=&f=&f= /?q[]=1&q[]=1&q[]=1&q[]=1&q[]=1
/?q=why?????? /?q=100%25 /?a=1&amp;b=2&amp;c=3&amp;d=4&amp;e=5
/login?next=%2Fauth%3Fredirect%3D%252Fback%253Fto%253D%25252Fhome"""


def let_through(links_of, start="/"):
    """How many URLs a crawl fetches from a site whose every page has these links."""
    fetched = [SITE + start]
    for url in fetched:
        fetched += [link for href in links_of(url) if not trap_reason(link := resolve(href, url))]
        assert len(fetched) < 5000
    return len(fetched)


@pytest.mark.parametrize("start", ["/", "/docs/v2/guide/"])
@pytest.mark.parametrize(
    ("links", "most"),
    [
        ("x/", 5),
        ("p/q/", 3),
        ("p/q/r/s/", 2),
        ("1/", 9),
        ("x/y.html", 5),
        (".//", 6),
        ("a/ b/", 61),
        ("a/ b/ c/", 1000),
    ],
)
def test_growing_paths_are_cut(links, most, start):
    assert 1 < let_through(lambda url: links.split(), start) <= most


@pytest.mark.parametrize(
    ("grow", "most"),
    [
        (lambda url: [f"{url}&a=1"], 5),
        (lambda url: [f"{url}&a=1&b=2"], 3),
        (lambda url: [f"{url}&a=1", f"{url}&b=1"], 61),
        (lambda url: [f"{url}&p={len(url)}"], 17),
        (lambda url: [f"{url}&"], 17),
        (lambda url: [f"{url}?a=1"], 5),
        (lambda url: [f"/login?next={url}"], 5),
        (lambda url: [f"/login?next={quote(url, safe='')}"], 4),
        (lambda url: [f"/go/{quote(url, safe='')}"], 4),
        (lambda url: [escape(url)], 4),
        (lambda url: [f"page/{len(url)}/"], 14),
        (lambda url: [f"{len(url)}/"], 49),
    ],
)
def test_other_growth_is_cut(grow, most):
    assert 1 < let_through(grow, "/?x=1&y=2") <= most


@pytest.mark.parametrize("path", HONEST.split())
def test_honest_urls_are_spared(path):
    assert trap_reason(SITE + path) is None


@pytest.mark.parametrize("manual", MANUALS, ids=lambda path: path.parent.name)
def test_manuals_are_spared(manual):
    if not manual.exists():
        pytest.skip("the manual is not installed")
    urls = [f"{SITE}{path}" for path in manual.rglob("*")]
    assert len(urls) > 500
    assert list(filter(trap_reason, urls)) == []


@pytest.mark.skipif(not PAGES.exists(), reason="the real pages are absent")
def test_links_of_real_pages_are_spared():
    urls = set()
    for name, page in json.loads((PAGES / "ground-truth.json").read_text()).items():
        tree = lxml.html.fromstring(gzip.decompress((PAGES / f"html/{name}.html.gz").read_bytes()))
        urls.update(resolve(href, page["url"]) for href in tree.xpath("//@href"))
    assert len(urls) > 9000
    assert [url for url in urls if url and trap_reason(request_url(url, "keep"))] == []
