import pytest

from crawler.urls.normalise import resolve
from crawler.urls.parts import path_of, site_of


@pytest.mark.parametrize(
    ("origin", "host", "domain"),
    [
        ("https://www.example.com", "www.example.com", "example.com"),
        ("http://a.b.example.co.uk:8080", "a.b.example.co.uk", "example.co.uk"),
        ("https://docs.ann.github.io", "docs.ann.github.io", "ann.github.io"),
        ("https://github.io", "github.io", "github.io"),
        ("https://www.example.com.", "www.example.com", "example.com"),
        ("https://www.xn--e1afmkfd.xn--p1ai", "www.xn--e1afmkfd.xn--p1ai", "xn--e1afmkfd.xn--p1ai"),
        ("http://127.0.0.2:81", "127.0.0.2", "127.0.0.2"),
        ("http://[::1]:81", "::1", "::1"),
        ("http://localhost:8000", "localhost", "localhost"),
        ("http://a.b.unknown", "a.b.unknown", "a.b.unknown"),
        ("http://a", "a", "a"),
        ("http://.", ".", "."),
    ],
)
def test_site_of(origin, host, domain):
    site = site_of(resolve(f"{origin}/x@y:1/?z"))
    assert (site.origin, site.host, site.domain) == (origin, host, domain)


def test_credentials_are_no_part_of_a_site():
    assert site_of("https://ann:secret@example.com/") == site_of("https://example.com/")


@pytest.mark.parametrize(("scope", "sharing"), [("origin", 1), ("host", 3), ("domain", 4), ("any", 5)])
def test_scopes_widen(scope, sharing):
    urls = ["https://a.com/", "http://a.com:81/", "https://www.a.com/", "https://b.a.com/", "https://b.com/"]
    keys = [site_of(url).scope_key(scope) for url in urls]
    assert [key == keys[0] for key in keys] == [True] * sharing + [False] * (5 - sharing)


@pytest.mark.parametrize("rest", ["", "?c=/d", "#c?d"])
def test_path_of(rest):
    assert path_of(f"http://a/b/{rest}") == "/b/"
