"""What the frontier needs in order to compare a page with the others of its domain.

lua/lib/owners.lua finds duplicates by the content key, and lua/lib/looks.lua finds views and empty dates.
"""

import re
from functools import cached_property
from urllib.parse import parse_qsl, quote

import xxhash

from crawler.content.document import Document
from crawler.content.own_content import OwnContent, has_relative_media
from crawler.content.shell import is_shell
from crawler.fetch.client import Fetched
from crawler.model.options import Options
from crawler.model.reports import Look, TextLine, ViewSigns
from crawler.urls import series
from crawler.urls.normalise import key
from crawler.urls.parts import path_of, site_of

_VIEW_PARAMETER = re.compile(
    r"(?:^|[&;])(?:[^=&]*(?:sort|facet|filter|orderby|order_by)[^=&]*|_?(?:order|dir|direction|o|layout|display"
    r"|limit|size|per_?page|page_?size))=",
    re.IGNORECASE,
)
_LINES_COMPARED = 100
_LINES_OF_A_LISTING = 12
_ECHO_LENGTH = 200


def content_key(url: str, digest: str) -> bytes:
    """The key under which a domain knows some content. The digest's first letter is kept: see `digest`."""
    return digest[:1].encode() + xxhash.xxh3_128_digest(f"{site_of(url).domain} {digest}".encode())


def digest_of_bytes(body_hash: str) -> str:
    return "c" + body_hash


def _without_echoes(lines: list[str], query: str) -> list[str]:
    """Less the lines that only restate the query: "30 rows where kind = crab", but not "Item 30"."""
    for name, value in parse_qsl(query)[:10]:
        if _VIEW_PARAMETER.match(f"{name}=") or value.count(" ") > 1:
            name = ""
        elif len(name) < 3:
            continue
        longest = len(value) + _ECHO_LENGTH
        lines = [line for line in lines if not (value in line and f"{name} " in line and len(line) < longest)]
    return lines


class Likeness:
    """Of one page. Asking strips the document's tree, so the page's formats must be made first."""

    def __init__(self, options: Options, fetched: Fetched, document: Document, canonical: str | None) -> None:
        self._options, self._fetched, self._document = options, fetched, document
        self._canonical = canonical

    @cached_property
    def _own(self) -> OwnContent | None:
        body = self._document.tree.select_one("body")
        return OwnContent(self._document, body) if body else None

    def digest(self, body_hash: str, *, needs_browser: bool) -> str | None:
        """What pages with the same content share, or None if the page's content is not known.

        It starts with `f` if that holds only within a folder, because of relative media, and else with `c`.
        """
        options, document = self._options, self._document
        if options.keep_duplicates or needs_browser or (options.render == "http" and is_shell(document)):
            return None
        if not self._is_plain_file() and (own := self._own) and (digest := own.digest(self._echoes())):
            return ("f" if own.has_relative_media else "c") + digest
        is_frameset = not document.tree.select_one("body")
        return "f" + body_hash if is_frameset or has_relative_media(document) else digest_of_bytes(body_hash)

    def _is_plain_file(self) -> bool:
        """A file on disk is the same bytes under each of its URLs, so the hash of those will do."""
        headers = self._fetched.headers
        if self._document.converted_from:
            return True
        return "etag" in headers and "last-modified" in headers and not self._canonical

    def _echoes(self) -> list[tuple[str, str]]:
        """Links such as /login?next=… repeat the page's URL, where the canonical page's repeat its own."""
        if not self._canonical or self._canonical == self._document.url:
            return []
        own, canonical = (url[url.index("/", 8) :] for url in (self._document.url, self._canonical))
        if own in canonical:
            return []
        spellings = [(quote(own, safe=safe), quote(canonical, safe=safe)) for safe in ("", "/")]
        return [(own, canonical), (own.replace("&", "&amp;"), canonical), *spellings]

    def look(self) -> Look | None:
        """For a page that may be an empty date or a view of another. Most URLs show that it is neither."""
        url = self._document.url
        if not self._options.learns_shapes or self._document.converted_from:
            return None
        is_dated = series.is_dated(url)
        if not (is_dated or "?" in url) or not (own := self._own):
            return None
        if is_dated and not _VIEW_PARAMETER.search(url.partition("?")[2]):
            return Look(gist=own.gist(), view=None)
        return Look(gist=b"", view=self._view_signs(own))

    def _view_signs(self, own: OwnContent) -> ViewSigns:
        document = self._document
        address, _, query = document.url.partition("?")
        salt = xxhash.xxh3_64_intdigest(site_of(address).domain.encode())

        def sketch(text: str) -> bytes:
            return xxhash.xxh3_64_digest(text.encode(), salt)

        path = path_of(address)
        items = [url for url in map(document.outlink, own.hrefs) if url and path_of(url) != path]
        items = [url for url in items if "?" not in url] or [url for url in items if query not in url]
        title = document.title or ""
        lines = _without_echoes([title, *own.body.stripped_strings], query)
        has_own_title = bool(title) and lines[:1] == [title]
        texts = sorted(set(lines), key=lambda text: (-len(text), text))
        pictures = [image.attr("src") or "" for image in own.body.select("img")[:_LINES_COMPARED]]
        heading = own.body.select_one("h1")
        return ViewSigns(
            lines=[TextLine(sketch(text), len(text)) for text in texts[:_LINES_COMPARED] + pictures],
            text=sketch(f"text {document.title} {own.body.text} {own.media}"),
            heading=sketch("heading " + (heading.text if heading else title)),
            title=sketch(f"title {title}") if has_own_title else b"",
            items=sketch(f"items {path} " + " ".join(items)),
            arrangement=sketch("\n".join([path, *lines])) if len(texts) >= _LINES_OF_A_LISTING else b"",
            base_hash=key(address, self._options.query),
            is_named=bool(_VIEW_PARAMETER.search(query)),
            parameters=query.count("&") + 1,
        )
