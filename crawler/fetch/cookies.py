"""Cookies that sites set along one redirect chain, kept as (URL, Set-Cookie) pairs in the entry's notes."""

from collections.abc import Sequence
from http.client import HTTPMessage
from http.cookiejar import CookieJar
from io import BytesIO
from typing import Any
from urllib.request import Request
from urllib.response import addinfourl

_KEPT, _LONGEST = 50, 4096  # RFC 6265, section 6.1


def remember(chain: Sequence[Sequence[str]], url: str, set_cookies: Sequence[str]) -> list[Sequence[str]]:
    new = [(url.partition("?")[0], text) for text in set_cookies if len(text) <= _LONGEST]
    return [*chain, *new][-_KEPT:]


def header(chain: Sequence[Sequence[str]], url: str) -> str:
    """The Cookie header that a browser would send to `url` after those responses."""
    jar = CookieJar()
    for source, text in chain:
        fields = HTTPMessage()
        fields["Set-Cookie"] = text
        response: Any = addinfourl(BytesIO(), fields, source)
        jar.extract_cookies(response, Request(source))
    request = Request(url)
    jar.add_cookie_header(request)
    return request.get_header("Cookie", "")


def merge(given: str, chain: str) -> str:
    """The operator's Cookie header and the chain's. Where both name a cookie, the site's own is newer."""
    pairs = [pair.strip() for pair in f"{given};{chain}".split(";") if pair.strip()]
    return "; ".join({pair.partition("=")[0]: pair for pair in pairs}.values())
