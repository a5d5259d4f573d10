"""A hash of a page's content that ignores its furniture, so that a recrawl reports real changes only."""

import re

import xxhash
from turbohtml import Element

from crawler.extract.boilerplate import subtract
from crawler.extract.document import Document, refresh_target
from crawler.extract.readable import UNSEEN, body_of
from crawler.urls.normalise import request_url

_SIGN_OFF = re.compile(
    r"\s*(?:©|\(c\)\s*\d{4}|copyright\s*(?:©|\(c\)|\d{4})"
    r"|(?:(?:this )?page (?:was )?)?(?:last (?:updated?|modified|edited|changed)"
    r"|generated (?:on|at|in))\b.*\d)",
    re.IGNORECASE,
)
_SIGN_OFF_LENGTH = 120
_POINTERS = ("a", "area", "img", "iframe", "video", "audio", "source", "embed", "object")


def _drop_sign_off(body: Element) -> None:
    """Remove a footer that nothing marks as one: "© 2026" or "Last updated 3 May" as the last lines."""
    for line in reversed(body.select("p, address, small, center")[-3:]):
        if len(line.text) < _SIGN_OFF_LENGTH and _SIGN_OFF.match(line.text):
            line.extract()


def _target(href: str | None, document: Document) -> str:
    """A link less the session and tracking parameters that differ from one visit to the next."""
    if href is None or not (url := document.resolve(href)):
        return href or ""
    return f"{request_url(url, 'normalise')}#{url.partition('#')[2]}"


def fingerprint(document: Document) -> str:
    """16 hex digits over the title and all text, links and images that are not known boilerplate."""
    body = subtract(body_of(document).remove(UNSEEN))
    _drop_sign_off(body)
    hrefs = [frame.attr("src") for frame in document.tree.select("frame")]
    hrefs += map(refresh_target, document.meta("http-equiv", "refresh"))
    for pointer in body.iter_elements(_POINTERS):
        hrefs += filter(None, map(pointer.attr, ("href", "src", "data-src", "data")))
    targets = {href: _target(href, document) for href in dict.fromkeys(hrefs)}
    parts = [
        document.title or "",
        " ".join(" ".join(body.strings).split()),
        *(pre.text for pre in body.select("pre:not(pre pre)")),  # here white space has meaning
        *(image.attr("alt") or "" for image in body.select("img")),
    ]
    digest = xxhash.xxh3_64()
    for part in (*parts, *(targets[href] for href in hrefs)):
        digest.update(f"{part}\0".encode())
    return digest.hexdigest()
