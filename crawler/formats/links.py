"""The links of a page."""

from itertools import islice
from typing import Any

from crawler.content.document import LINK_TAGS, href_of
from crawler.content.links import link_text, target
from crawler.formats.source import PageSource
from crawler.limits import LINKS_PER_PAGE
from crawler.urls.parts import site_of


def links(source: PageSource) -> list[dict[str, Any]]:
    """Each link once for each distinct URL, text and rel, in page order."""
    document = source.document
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
