"""Where a page's links and images point, and what they say."""

import re

from turbohtml import Element

from crawler.content.document import LINK_TAGS, Document, href_of
from crawler.limits import URL_LENGTH

LABEL_LENGTH = 1000
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")
_FIRST_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])?")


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
    picture = image.closest("picture")
    for holder in filter(None, (image, picture and picture.select_one("source"))):
        for name in ("data-srcset", "srcset"):
            candidate = _FIRST_CANDIDATE.match(holder.attr(name) or "")
            if url := target(candidate and candidate[1], document):
                return url
    return None
