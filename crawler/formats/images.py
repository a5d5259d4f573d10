"""The images that a page shows."""

import re
from typing import Any

from crawler.content.links import image_url
from crawler.formats.source import PageSource

_PIXELS = re.compile(r"\s*([0-9]{1,6})(?:px)?\s*")


def _pixels(value: str | None) -> int | None:
    match = _PIXELS.fullmatch(value or "")
    return int(match[1]) if match else None


def images(source: PageSource) -> list[dict[str, Any]]:
    """Each distinct image, in page order."""
    document = source.document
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
