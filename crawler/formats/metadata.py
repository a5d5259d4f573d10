"""What a page says about itself."""

import copy
from typing import Any

from turbohtml import Element

from crawler.content.directives import directives
from crawler.content.document import Document
from crawler.content.headings import HEADINGS, anchor_of
from crawler.content.json_ld import subjects
from crawler.content.links import label, rel_of, target
from crawler.content.readable import tidy
from crawler.formats.source import PageSource

_PUBLISHED = (
    "article:published_time", "datepublished", "dcterms.issued", "dc.date.issued", "dcterms.created",
    "dc.date", "dcterms.date", "citation_publication_date", "pubdate", "date",
)  # fmt: skip
_MODIFIED = ("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified", "last-modified")
_URL_KEYS = ("og:url", "og:image", "twitter:image")


def _tags(document: Document) -> dict[str, str]:
    """The first content for each lower-case name. Sites mix up `name` and `property`."""
    tags: dict[str, str] = {}
    for meta in document.metas:
        if content := (meta.attr("content") or "").strip():
            for attribute in ("name", "property", "itemprop", "http-equiv"):
                if name := meta.attr(attribute):
                    tags.setdefault(name.strip().lower(), content)
    for key in _URL_KEYS:
        if key in tags:
            tags[key] = target(tags[key], document) or tags[key]
    return tags


def _family(tags: dict[str, str], *prefixes: str) -> dict[str, str]:
    return {name[len(p) :]: value for name, value in tags.items() for p in prefixes if name.startswith(p)}


def _first(tags: dict[str, str], *names: str) -> str | None:
    return next((tags[name] for name in names if name in tags), None)


def _stated(things: list[dict[str, Any]], key: str) -> str | None:
    """A JSON-LD property as text: a string, a thing's name, a reference to one, or a list of those."""
    named = {thing["@id"]: thing.get("name") for thing in things if isinstance(thing.get("@id"), str)}
    for thing in things:
        values = thing[key] if isinstance(thing.get(key), list) else [thing.get(key)]
        names = [v.get("name") or named.get(str(v.get("@id"))) if isinstance(v, dict) else v for v in values]
        if text := ", ".join(dict.fromkeys(name for name in names if name and isinstance(name, str))):
            return text
    return None


def _relations(document: Document) -> tuple[str | None, dict[str, str]]:
    """The canonical URL, and the URL of each translation."""
    canonical, translations = None, dict[str, str]()
    for link in document.tree.select("link[rel~=canonical i], link[hreflang]"):
        rel, url = rel_of(link), target(link.attr("href"), document)
        if "canonical" in rel:
            canonical = canonical or url
        if url and "alternate" in rel and (language := link.attr("hreflang")):
            translations.setdefault(language, url)
    return canonical, translations


def _robots(document: Document) -> dict[str, bool]:
    said = directives(document) if document.directives is None else document.directives
    return {flag: flag in said for flag in ("noindex", "nofollow", "noarchive", "nosnippet", "noimageindex")}


def _headings(document: Document) -> list[dict[str, Any]]:
    """The page's headings, worded as in the text formats. Only they are tidied, to save time."""
    outline = Element("body")
    for heading in document.tree.select(f":is({HEADINGS}):not(:is({HEADINGS}) *)"):
        own = copy.copy(heading)
        own.attrs["id"] = anchor_of(heading, document) or ""
        outline.append(own)
    return [
        {"level": int(heading.tag[1]), "text": text, "id": heading.attr("id") or None}
        for heading in tidy(outline, document).select(HEADINGS)
        if (text := label(heading))
    ]


def metadata(source: PageSource) -> dict[str, Any]:
    document = source.document
    tags, things, root = _tags(document), list(subjects(document)), document.tree.root
    canonical, translations = _relations(document)
    language = root and (root.attr("lang") or root.attr("xml:lang") or "").strip()
    return {
        "title": document.title or _first(tags, "og:title", "twitter:title", "dc.title"),
        "description": _first(tags, "description", "og:description", "twitter:description", "dc.description"),
        "keywords": [word for part in tags.get("keywords", "").split(",") if (word := part.strip())],
        "canonical": canonical,
        "language": language or _first(tags, "content-language", "dc.language", "language"),
        "author": _first(tags, "author", "dc.creator", "dcterms.creator", "citation_author")
        or _stated(things, "author")
        or tags.get("article:author"),
        "published": _first(tags, *_PUBLISHED) or _stated(things, "datePublished"),
        "modified": _first(tags, *_MODIFIED) or _stated(things, "dateModified"),
        "open_graph": _family(tags, "og:"),
        "twitter": _family(tags, "twitter:"),
        "dublin_core": _family(tags, "dc.", "dcterms.", "dc:", "dcterms:"),
        "hreflang": translations,
        "headings": _headings(document),
        "robots": _robots(document),
    }
