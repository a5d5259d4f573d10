"""A hash of a page's content that ignores its furniture, so that a recrawl reports real changes only."""

import copy
import re
from collections.abc import Sequence

import xxhash
from turbohtml import Element

from crawler.content.boilerplate import subtract
from crawler.content.document import UNSEEN, Document, body_of, refresh_target
from crawler.urls.normalise import request_url

_SIGN_OFF = re.compile(
    r"\s*(?:©|\(c\)\s*\d{4}|copyright\s*(?:©|\(c\)|\d{4})"
    r"|(?:(?:this )?page (?:was )?)?(?:last (?:updated?|modified|edited|changed)"
    r"|generated (?:on|at|in))\b.*\d)",
    re.IGNORECASE,
)
_SIGN_OFF_LENGTH = 120
_TINY = re.compile(r"\s*[0-3](?:px)?\s*")
_POINTER_ATTRIBUTES = ("href", "src", "data-src", "data", "alt")
_POINTERS = ("area", "img", "iframe", "video", "audio", "source", "embed", "object")


def _drop_sign_off(body: Element) -> None:
    """Remove a footer that nothing marks as one: "© 2026" or "Last updated 3 May" as the last lines."""
    for line in reversed(body.select("p, address, small, center")[-3:]):
        if len(line.text) < _SIGN_OFF_LENGTH and _SIGN_OFF.match(line.text):
            line.extract()


def _drop_pixels(body: Element) -> None:
    """Remove images too small to show anything. They count visits, so their URLs differ each time."""
    for image in body.select("img[width][height]"):
        if all(_TINY.fullmatch(image.attr(side) or "") for side in ("width", "height")):
            image.extract()


def _target(href: str, document: Document) -> str:
    """A link as written, less the session and tracking parameters that differ between visits."""
    if ("?" in href or ";" in href) and (url := document.resolve(href)):
        return f"{request_url(url, 'normalise')}#{url.partition('#')[2]}"
    return href


def _targets(body: Element, document: Document) -> list[str]:
    hrefs = [link.attr("href") for link in body.select("a")]
    for tag in filter(body.select_one, _POINTERS):
        hrefs += [element.attr(name) for element in body.select(tag) for name in _POINTER_ATTRIBUTES]
    hrefs += [frame.attr("src") for frame in document.tree.select("frame")]
    hrefs += map(refresh_target, document.meta("http-equiv", "refresh"))
    return [_target(href, document) for href in hrefs if href]


def fingerprint(document: Document, exclude_tags: Sequence[str] = ()) -> str:
    """16 hex digits over the title and all text, links and images that are not known boilerplate."""
    body = body_of(document)
    for selector in exclude_tags:
        body.remove(selector)
    return _digest(subtract(body.remove(UNSEEN)), document)


def fingerprint_of_part(part: Element, document: Document) -> str:
    """The same over the title and one part of the page, such as its main content."""
    return _digest(copy.copy(part), document)


def _digest(body: Element, document: Document) -> str:
    _drop_pixels(body)
    _drop_sign_off(body)
    parts = [
        document.title or "",
        "" if document.base == document.url else document.base,
        *(pre.text for pre in body.select("pre:not(pre pre)")),  # here white space has meaning
        *_targets(body, document),
    ]
    digest = xxhash.xxh3_64("\0".join(parts).encode())
    digest.update(b" ".join(" ".join(body.strings).encode().split()))
    return digest.hexdigest()
