"""The readers: each turns the bodies of some media types into a Document.

A new type of document is one module with `read(body, content_type, url) -> Document`, and one entry in
READERS. A reader of anything but web pages converts the body to HTML and returns `Document.converted`.
Every format then works on it.
"""

import functools
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from crawler.content.decode import media_type_of, starts_like_html
from crawler.content.document import Document

_UNSTATED_TYPES = ("", "unknown/unknown", "application/unknown")
_load = functools.cache(pkgutil.resolve_name)


class Unreadable(Exception):
    """Raised by a reader whose body is damaged or locked. The message says which."""


@dataclass(frozen=True, slots=True)
class Reader:
    function: str
    """As module:name. It is imported when the first such body arrives."""
    media_types: tuple[str, ...]
    recognises: Callable[[bytes], bool] | None = None
    """Whether a body of no stated type is one of its kind."""


READERS = (
    Reader("crawler.content.web_page:read", ("text/html", "application/xhtml+xml"), starts_like_html),
)  # fmt: skip


def might_read(content_type: str) -> bool:
    """Whether a response with this Content-Type is worth downloading for a reader."""
    media_type = media_type_of(content_type)
    return media_type in _UNSTATED_TYPES or any(media_type in reader.media_types for reader in READERS)


def read(body: bytes, content_type: str, url: str) -> Document | None:
    """The body as a Document, or None if no reader takes it. `url` is the URL that answered."""
    reader = _reader_for(body, media_type_of(content_type))
    if reader is None:
        return None
    document: Document = _load(reader.function)(body, content_type, url)
    return document


def _reader_for(body: bytes, media_type: str) -> Reader | None:
    for reader in READERS:
        if media_type in reader.media_types:
            return reader
        if media_type in _UNSTATED_TYPES and reader.recognises and reader.recognises(body):
            return reader
    return None
