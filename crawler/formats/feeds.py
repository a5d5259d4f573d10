"""The feeds that a page advertises."""

from typing import Any

from crawler.content.links import label, rel_of, target
from crawler.formats.source import PageSource

_FEED_TYPES = {
    "application/rss+xml": "rss",
    "application/rdf+xml": "rss",
    "application/atom+xml": "atom",
    "application/feed+json": "json",
}


def feeds(source: PageSource) -> list[dict[str, Any]]:
    """Each distinct feed that the page advertises."""
    document = source.document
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
