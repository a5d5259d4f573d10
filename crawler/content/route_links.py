"""The links from a rendered page to the hash routes of a script app."""

import re

from crawler.content.document import Document
from crawler.urls.routes import split_route

_DOCSIFY = "article.markdown-section"
_DOCSIFY_SECTION = re.compile(r"\?id=[^&]*$")
"""Docsify links to a section as #/page?id=section. In other apps such a query picks the page."""


def route_links(document: Document) -> list[str]:
    """Each distinct URL with a route that the page links to, in page order."""
    is_docsify = document.tree.select_one(_DOCSIFY) is not None
    found: dict[str, None] = {}
    for anchor in document.anchors:
        href = anchor.attr("href") or ""
        if "#" in href and (url := document.resolve(href)):
            address, route = split_route(_DOCSIFY_SECTION.sub("", url) if is_docsify else url)
            if route:
                found[address + route] = None
    return list(found)
