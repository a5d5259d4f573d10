"""A page parsed once, as a browser would, with what every crawl needs from it."""

import re
from functools import cached_property
from typing import cast
from urllib.parse import quote

import turbohtml

from crawler.urls.normalise import resolve

_LINKS = "//a/@href | //area/@href | //frame/@src | //iframe/@src"
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SPACE = re.compile(r"[\t\n\f\r ]+")


def refresh_target(content: str) -> str | None:
    """The link in a Refresh header or its <meta> twin (HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(content)
    return (match[1] or match[2] or match[3]) if match else None


class Document:
    """`url` is the URL that answered, and `encoding` the WHATWG name of what `html` was decoded from."""

    def __init__(self, html: str, url: str, encoding: str = "UTF-8") -> None:
        self.html = html
        self.url = url
        self.encoding = encoding
        self.tree = turbohtml.parse(html, positions=False)
        self.base = url
        self.title: str | None = None
        self.metas: list[turbohtml.Element] = []
        based = False
        for element in self.tree.select("meta, title, base[href]"):
            if element.tag == "meta":
                self.metas.append(element)
            elif element.tag == "base" and not based:
                self.base, based = resolve(str(element.attrs["href"]), url) or url, True
            elif element.tag == "title" and self.title is None and not element.closest("svg"):
                self.title = _SPACE.sub(" ", element.text).strip()

    def meta(self, attribute: str, *names: str) -> list[str]:
        """The content of each <meta> whose `attribute` is one of these lower-case names."""
        return [
            str(meta.attrs.get("content") or "")
            for meta in self.metas
            if str(meta.attrs.get(attribute)).lower() in names
        ]

    def resolve(self, href: str) -> str | None:
        """The absolute http(s) URL of a link on this page."""
        if not href.isascii() and "?" in href and not self.encoding.upper().startswith("UTF"):
            href = self._encode_query(href)
        return resolve(href, self.base)

    @cached_property
    def outlinks(self) -> list[str]:
        """Every distinct http(s) URL that a reader could go to, in page order, without fragments."""
        hrefs = cast(list[str], self.tree.xpath(_LINKS))
        hrefs += filter(None, map(refresh_target, self.meta("http-equiv", "refresh")))
        # The "#" stays on, since a space before it is part of the URL and a space at the end is not.
        distinct = dict.fromkeys([href[: href.find("#") + 1] or href for href in dict.fromkeys(hrefs)])
        return list(dict.fromkeys([url.rstrip("#") for url in map(self.resolve, distinct) if url]))

    def _encode_query(self, href: str) -> str:
        """A browser sends a query in the page's own encoding (WHATWG URL, "query state")."""
        address, mark, fragment = href.partition("#")
        path, ask, query = address.partition("?")
        try:
            query = re.sub(r"[^\x00-\x7f]+", lambda run: quote(run[0], encoding=self.encoding), query)
        except (LookupError, UnicodeError):
            return href
        return path + ask + query + mark + fragment
