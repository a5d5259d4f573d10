"""What a page points to: its links, images and feeds."""

import re
from itertools import islice
from typing import Any

from turbohtml import Element

from crawler.content.document import LINK_TAGS, Document, href_of
from crawler.limits import LINKS_PER_PAGE, URL_LENGTH
from crawler.urls.parts import site_of

LABEL_LENGTH = 1000
_FEED_TYPES = {
    "application/rss+xml": "rss",
    "application/rdf+xml": "rss",
    "application/atom+xml": "atom",
    "application/feed+json": "json",
}
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")
_FIRST_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])?")
_PIXELS = re.compile(r"\s*([0-9]{1,6})(?:px)?\s*")


def target(href: str | None, document: Document) -> str | None:
    """The absolute http(s) URL for `href`, unless it is too long ever to be fetched."""
    url = None if href is None else document.resolve(href)
    return url if url and len(url) <= URL_LENGTH else None


def label(element: Element) -> str:
    """An element's text as one bounded line."""
    return " ".join(element.text[: LABEL_LENGTH * 10].split())[:LABEL_LENGTH]


def link_text(link: Element) -> str:
    """What a link says, or failing that what a screen reader would say for it."""
    if link.tag != "iframe" and (text := label(link)):
        return text
    image = link.select_one("img[alt]") or link
    name = link.attr("aria-label") or image.attr("alt") or link.attr("title") or ""
    return " ".join(name.split())[:LABEL_LENGTH]


def rel_of(element: Element) -> list[str]:
    return (element.attr("rel") or "").lower().split()


def links(document: Document) -> list[dict[str, Any]]:
    """Each link once for each distinct URL, text and rel, in page order."""
    found: dict[tuple[str, str, str], None] = {}
    for link in document.tree.iter_elements(LINK_TAGS):
        if url := target(href_of(link), document):
            found[url, link_text(link), link.attr("rel") or ""] = None
    home = site_of(document.url)
    prefix, host = home.origin + "/", home.scope_key("host")
    return [
        {
            "url": url,
            "text": text,
            "rel": rel.lower().split(),
            "internal": url.startswith(prefix) or site_of(url).scope_key("host") == host,
        }
        for url, text, rel in islice(found, LINKS_PER_PAGE)
    ]


def anchor_texts(document: Document) -> dict[str, str]:
    """Each of `document.outlinks` with what its links say, distinct texts joined by spaces."""
    texts: dict[str, dict[str, None]] = {url: {} for url in document.outlinks}
    for link in document.tree.iter_elements(LINK_TAGS):
        href = href_of(link)
        # A table of contents links to every section of a page. The first few say what it is about.
        if href is not None and (url := document.outlink(href)) and len(texts[url]) < 3:
            texts[url][link_text(link)] = None
    return {url: " ".join(filter(None, said)) for url, said in texts.items()}


def image_url(image: Element, document: Document) -> str | None:
    """The picture that an <img> ends up showing: lazy loaders keep a placeholder in `src`."""
    for name in _LAZY_SOURCES:
        if url := target((image.attr(name) or "").strip() or None, document):
            return url
    candidate = _FIRST_CANDIDATE.match(image.attr("srcset") or image.attr("data-srcset") or "")
    return target(candidate and candidate[1], document)


def _pixels(value: str | None) -> int | None:
    match = _PIXELS.fullmatch(value or "")
    return int(match[1]) if match else None


def images(document: Document) -> list[dict[str, Any]]:
    """Each distinct image, in page order."""
    found: dict[str, dict[str, Any]] = {}
    for image in document.tree.select("img"):
        if (url := image_url(image, document)) and url not in found:
            found[url] = {
                "url": url,
                "alt": image.attr("alt") or "",
                "width": _pixels(image.attr("width")),
                "height": _pixels(image.attr("height")),
            }
    return list(found.values())


def feeds(document: Document) -> list[dict[str, Any]]:
    """Each distinct feed that the page advertises."""
    found: dict[str, dict[str, Any]] = {}
    for link in document.tree.select("link[type][href], a[type][href]"):
        media_type = (link.attr("type") or "").partition(";")[0].strip().lower()
        title = link.attr("title") or label(link) or None
        kind = _FEED_TYPES.get(media_type)
        # Early JSON feeds use plain JSON's type, as do API endpoints, which are not feeds.
        if media_type == "application/json" and "feed" in f"{title} {link.attr('href')}".lower():
            kind = "json"
        advertised = link.tag == "a" or not {"alternate", "feed"}.isdisjoint(rel_of(link))
        if kind and advertised and (url := target(link.attr("href"), document)):
            found.setdefault(url, {"url": url, "type": kind, "title": title})
    return list(found.values())
