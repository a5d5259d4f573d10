"""Whether a page that a recrawl downloaded has changed."""

from typing import Any

from crawler.model.formats import FORMATS_BY_KEY
from crawler.model.options import Options

_PICKED_VALUES = ("fields", "metadata", "json_ld", "feeds")
"""Formats that hold no navigation or footer, and may come from outside the page's text."""


def has_changed(before: dict[str, Any], now: dict[str, Any], options: Options, *, same_shape: bool) -> bool:
    """Whether what is stored of the page's own content differs between two lines of pages.jsonl.

    `same_shape` says that both were made under the same options. Only the formats in both are compared.
    """
    if before["final_url"] != now["final_url"] or before.get("title") != now.get("title"):
        return True
    shared = [key for key in FORMATS_BY_KEY if key in before and key in now]
    differing = [key for key in shared if before[key] != now[key]]
    if any(key in _PICKED_VALUES for key in differing):
        return True
    is_chosen_by_user = options.include_tags or not same_shape
    if is_chosen_by_user and any(key != "html" and FORMATS_BY_KEY[key].is_text for key in differing):
        return True
    stores_more = "warc" in options.formats or options.extract_model
    if shared and not differing and not stores_more:
        return False
    return _own_content_differs(before, now, options)


def _own_content_differs(before: dict[str, Any], now: dict[str, Any], options: Options) -> bool:
    if before["body_hash"] == now["body_hash"]:
        return False
    if "content_hash" not in now and "content_key" in now and before.get("content_key") == now["content_key"]:
        return False  # the worker has seen this too: see visit/records.py
    if "content_hash" in before and before["content_hash"] == now.get("content_hash"):
        return False
    return _content_hash(before, options) != _content_hash(now, options, trusted=True)


def _content_hash(page: dict[str, Any], options: Options, *, trusted: bool = False) -> str | None:
    """Unless the stored hash is `trusted`, make it again if possible: it may be another release's."""
    if page.get("html") is None or (trusted and "content_hash" in page):
        return page.get("content_hash")
    from crawler.content.document import Document
    from crawler.content.fingerprint import fingerprint

    return fingerprint(Document.stored(page), options.exclude_tags)
