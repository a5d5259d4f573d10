"""A page parsed once, as a browser would, with what every crawl needs from it."""

import copy
import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any, Self
from urllib.parse import quote

import turbohtml
import webencodings

from crawler.content.parsing import tree_of
from crawler.content.xhtml import as_html
from crawler.limits import URL_LENGTH
from crawler.urls.normalise import resolve, resolve_plain

LINK_TAGS = ("a", "area", "frame", "iframe")
UNSEEN = "script, style, noframes, noembed, title, datalist, annotation, annotation-xml, desc, metadata"
"""The elements whose text a browser does not show."""
_SAMPLE = 61
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SPACE = re.compile(r"[\t\n\f\r ]+")
_BY_FOLDER = re.compile(r"https?://|/|[\w.~%-]+(?:[/?#]|$)", re.ASCII)
"""Links that resolve alike from every page in a folder."""
_FOLDER = re.compile(r"https?://[^/?#]+/(?:[^?#]*/)?")
_SHARED_LENGTH = 200
_PLAIN_FRAGMENT = re.compile(r"[\w.:-]+", re.ASCII)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def refresh_target(content: str) -> str | None:
    """The link in a Refresh header or its <meta> twin (HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(content)
    return (match[1] or match[2] or match[3]) if match else None


def href_of(link: turbohtml.Element) -> str | None:
    """Where one of the LINK_TAGS points, as written."""
    if link.tag[0] != "a":
        return link.attr("src") or None  # a frame with an empty src shows about:blank
    href = link.attr("href")
    return link.attr("xlink:href") if href is None and link.namespace is turbohtml.Namespace.SVG else href


def well_formed(text: str) -> str:
    """Text that UTF-8 can hold. A script can leave half a surrogate pair in a page."""
    try:
        text.isascii() or text.encode("utf-16")  # the quickest codec that looks at every character
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


@lru_cache(maxsize=16_000)
def _shared_link(folder: str, href: str) -> str | None:
    """A site's pages repeat most of their links. None leaves this one for the page itself to resolve."""
    return resolve(href, folder) if href.isascii() and _BY_FOLDER.match(href) else None


def stop_echoes(links: list[turbohtml.Element], length: int) -> None:
    """The parser repeats an unclosed <a> or <b> in every later paragraph, however long its attributes are.

    Once a sample of the links outweighs the whole page, the rest are stripped, or reading them would
    take quadratic time.
    """
    allowance = length + 20_000
    for index in range(_SAMPLE, len(links), _SAMPLE):
        allowance -= len(str(links[index].attrs.copy()))
        if allowance < 0:
            for link in links[index:]:
                link.attrs.clear()
            return


class Document:
    """A page as an HTML tree, whatever it was served as. Every format is made from one.

    `url` is the URL that answered, and `encoding` the WHATWG name of what `html` was decoded from.

    `html` must be `well_formed`, as anything decoded from bytes is.
    `xhtml` says that the page was served as application/xhtml+xml. `tree` is shared: edit only a copy.
    """

    converted_from: str | None = None
    """The media type of a PDF or the like. It has no scripts to run and no boilerplate to remove."""
    directives: frozenset[str] | None = None
    """What it tells this crawler, its headers included. A crawl sets it: see content/directives.py."""
    verbatim: Mapping[str, str] = MappingProxyType({})
    """For a file that is "text" or "markdown" already, its own text under that name."""

    def __init__(self, html: str, url: str, encoding: str = "UTF-8", *, xhtml: bool = False) -> None:
        self.html = html
        self.url = url
        self.encoding = encoding
        self.tree = tree_of(as_html(html) if xhtml else html)
        self.anchors = self.tree.select("a")
        stop_echoes(self.anchors, len(html))
        self.metas = self.tree.select("meta")
        self._resolved: dict[str, str | None] = {}
        base, title = self._first("base[href]"), self._first("title")
        based = base and resolve(base.attr("href") or "", url)
        self.base = based if based and len(based) <= URL_LENGTH else url  # every link would repeat it
        folder = found[0] if (found := _FOLDER.match(self.base)) else None
        self._folder, self._root = folder or self.base, folder and folder[: folder.index("/", 8)]
        self._room = _SHARED_LENGTH - len(self._folder) // 2
        self.title = _SPACE.sub(" ", title.text).strip() if title else None

    @classmethod
    def converted(cls, html: str, url: str, media_type: str) -> Self:
        """From the HTML that a reader wrote for a body of another type. Its <title> and <meta> count."""
        document = cls(well_formed(html), url)
        document.converted_from = media_type
        return document

    @classmethod
    def stored(cls, page: Mapping[str, Any]) -> Self:
        """From a line of pages.jsonl that has its HTML."""
        if "converted_from" in page:
            return cls.converted(page["html"], page["final_url"], page["converted_from"])
        return cls(page["html"], page["final_url"], xhtml="xhtml" in page.get("content_type", ""))

    def _first(self, selector: str) -> turbohtml.Element | None:
        """SVG has a <title> of its own."""
        html = turbohtml.Namespace.HTML
        return next((element for element in self.tree.select(selector) if element.namespace is html), None)

    def meta(self, attribute: str, *names: str) -> list[str]:
        """The content of each <meta> whose `attribute` is one of these lower-case names."""
        return [
            meta.attr("content") or ""
            for meta in self.metas
            if (meta.attr(attribute) or "").strip().lower() in names
        ]

    def resolve(self, href: str) -> str | None:
        """The absolute http(s) URL of a link on this page."""
        if href not in self._resolved:
            address, mark, fragment = href.partition("#")
            if fragment and _PLAIN_FRAGMENT.fullmatch(fragment):  # many links differ only in this
                url = self.resolve(address + mark)
                self._resolved[href] = url and url + fragment
            else:
                self._resolved[href] = self._resolve_anew(href)
        return self._resolved[href]

    def _resolve_anew(self, href: str) -> str | None:
        if self._root and (url := resolve_plain(href, self._root, self._folder)):
            return url
        if len(href) < self._room and (url := _shared_link(self._folder, href)):
            return url
        legacy = not href.isascii() and "?" in href and not self.encoding.upper().startswith("UTF")
        return resolve(self._encode_query(href) if legacy else href, self.base)

    def outlink(self, href: str) -> str | None:
        """The member of `outlinks` that a link on this page gives."""
        url = self.resolve(href[: href.find("#") + 1] or href)
        return url and url.rstrip("#")

    @cached_property
    def outlinks(self) -> list[str]:
        """Every distinct http(s) URL that a reader could go to, in page order, without fragments."""
        if self._has_only_anchors():
            hrefs = [link.attr("href") for link in self.anchors]
        else:
            hrefs = [href_of(link) for link in self.tree.iter_elements(LINK_TAGS)]
        hrefs += map(refresh_target, self.meta("http-equiv", "refresh"))
        # The "#" stays on, since a space before it is part of the URL and a space at the end is not.
        distinct = {
            href[: href.find("#") + 1] or href: None for href in dict.fromkeys(hrefs) if href is not None
        }
        resolved = {href: self._resolve_anew(href) for href in distinct}
        self._resolved |= resolved  # Markdown needs the same URLs
        return list({url.rstrip("#"): None for url in resolved.values() if url})

    def _has_only_anchors(self) -> bool:
        """True of most pages, and quick to tell: the tree has an index of its tags."""
        return not any(map(self.tree.select_one, ("area", "frame", "iframe"))) and not (
            self.tree.select_one("svg") and self.tree.select_one("svg a")
        )

    def _encode_query(self, href: str) -> str:
        """A browser sends a query in the page's own encoding (WHATWG URL, "query state")."""
        address, mark, fragment = href.partition("#")
        path, ask, query = address.partition("?")
        try:
            codec = (webencodings.lookup(self.encoding) or webencodings.UTF8).codec_info.name
            query = re.sub(r"[^\x00-\x7f]+", lambda run: quote(run[0], encoding=codec), query)
        except (LookupError, UnicodeError):
            return href
        return path + ask + query + mark + fragment


def body_of(document: Document) -> turbohtml.Element:
    """A copy of <body>, which is empty for a frameset."""
    body = document.tree.select_one("body")
    return copy.copy(body) if body else turbohtml.Element("body")
