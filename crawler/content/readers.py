"""The readers: each turns the bodies of some media types into a Document.

A new type of document is one module with `read(body, content_type, url) -> Document`, and one entry in
READERS. A reader of anything but web pages converts the body to HTML and returns `Document.converted`.
Every format then works on it.
"""

import functools
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from crawler.content import signatures
from crawler.content.decode import media_type_of, starts_like_html
from crawler.content.document import Document
from crawler.urls.documents import (
    DOCUMENT_EXTENSIONS,
    MARKDOWN_EXTENSIONS,
    TEXT_EXTENSIONS,
    extension_of,
    is_llms_txt,
)

NEEDS_PASSWORD = "it is encrypted, and needs a password"
_UNSTATED_TYPES = ("", "unknown/unknown", "application/unknown")
_load = functools.cache(pkgutil.resolve_name)


class Unreadable(Exception):
    """Raised by a reader whose body is damaged or locked. The message says which."""


@dataclass(frozen=True, slots=True)
class Reader:
    function: str
    """As module:name. It is imported when the first such body arrives."""
    media_types: tuple[str, ...]
    has_signature: Callable[[bytes], bool] | None = None
    """Whether a body starts as only its kind does. That outranks the type which the server states."""
    isolated_from: float = math.inf
    """A body of this many bytes or more is read in a process of its own, under limits."""

    def read(self, body: bytes, content_type: str, url: str) -> Document:
        document: Document = _load(self.function)(body, content_type, url)
        return document


WEB_PAGE = Reader("crawler.content.web_page:read", ("text/html", "application/xhtml+xml"))
TEXT = Reader("crawler.content.documents.text:read", ("text/plain", "text/x-rst"), isolated_from=256 * 1024)
MARKDOWN = Reader(
    "crawler.content.documents.commonmark:read", ("text/markdown", "text/x-markdown"), isolated_from=16 * 1024
)
EPUB = Reader("crawler.content.documents.epub:read", ("application/epub+zip",), signatures.is_epub, 0)
OFFICE = Reader("crawler.content.documents.office:read", signatures.OFFICE_TYPES, signatures.is_office, 0)
READERS = (
    WEB_PAGE,
    TEXT,
    MARKDOWN,
    EPUB,
    OFFICE,
    Reader("crawler.content.documents.pdf:read", ("application/pdf",), signatures.is_pdf, 0),
)


def might_be_web_page(content_type: str) -> bool:
    media_type = media_type_of(content_type)
    return media_type in WEB_PAGE.media_types or media_type in _UNSTATED_TYPES


def might_be_document(content_type: str, url: str) -> bool:
    """Whether the start of a response with this Content-Type is worth a look."""
    media_type = media_type_of(content_type)
    if _stated_reader(media_type) or _says_little(media_type):
        return True
    return extension_of(url) in DOCUMENT_EXTENSIONS


def choose(body: bytes, content_type: str, url: str, *, documents: bool) -> Reader | None:
    """The reader of a body, or of one that starts so. Without `documents`, only web pages have one."""
    media_type = media_type_of(content_type)
    if media_type in _UNSTATED_TYPES and starts_like_html(body):
        return WEB_PAGE
    if not documents:
        return WEB_PAGE if media_type in WEB_PAGE.media_types else None
    for reader in READERS:
        if reader.has_signature and reader.has_signature(body):
            return reader
    stated = _stated_reader(media_type)
    if stated in (TEXT, MARKDOWN):
        return _text_reader(body, url, stated)
    if stated and stated.has_signature and starts_like_html(body):
        return WEB_PAGE  # such as a login page, sent under the type of the file that was asked for
    if stated:
        return stated
    if body.startswith(signatures.ZIP) and extension_of(url) in DOCUMENT_EXTENSIONS:
        return EPUB if extension_of(url) == "epub" else OFFICE  # the parts that show its kind come late
    if _says_little(media_type) and extension_of(url) in ("", *TEXT_EXTENSIONS, *MARKDOWN_EXTENSIONS):
        return _text_reader(body, url, TEXT) if body else None
    return None


def _stated_reader(media_type: str) -> Reader | None:
    return next((reader for reader in READERS if media_type in reader.media_types), None)


def _says_little(media_type: str) -> bool:
    """Whether it is a type that servers give to any file which they want saved, or do not know."""
    vague_words = ("octet", "download", "binary", "unknown", "zip-compressed", "/zip", "pdf", "msword")
    return not media_type or any(word in media_type for word in vague_words)


def _text_reader(body: bytes, url: str, stated: Reader) -> Reader | None:
    if not signatures.is_text(body):
        return None
    return MARKDOWN if extension_of(url) in MARKDOWN_EXTENSIONS or is_llms_txt(url) else stated
