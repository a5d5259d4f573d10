"""The records that the page path makes. docs/output.md describes their fields."""

import base64
import hashlib
import mimetypes
import re
from typing import Any

from crawler.content.document import Document
from crawler.fetch.client import Fetched
from crawler.formats.render import render_source
from crawler.formats.source import PageSource, misses_include_tags
from crawler.model.formats import FORMATS_BY_KEY
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.model.records import Outcome, Record, line, timestamp
from crawler.urls.parts import path_of
from crawler.visit import archive, recrawl
from crawler.visit.likeness import digest_of_bytes

_MARKED = ("needs_browser", "extraction_error", "nothing_included", "still_growing")
RESERVED_FIELDS = {
    *FORMATS_BY_KEY,
    *_MARKED,
    "action_links",
    "actions",
    "content_hash",
    "content_key",
    "converted_from",
    "extracted",
    "file",
    "nofollow",
    "unreadable",
    "stale",
}
"""Fields that only some pages have. An Enricher may not set them on the others."""
Made = tuple[Record, list[str]]
"""A record, and the counters that it adds to if it is accepted."""


def carried(options: Options, lease: Lease) -> Record:
    """An unchanged page, which the sink copies from the previous folder."""
    assert lease.previous
    return Record("page", lease.url, {"carry": lease.previous["at"].encode()} | _archived(options, lease))


def _archived(options: Options, lease: Lease, fetched: Fetched | None = None) -> dict[str, bytes]:
    """The record's part for the archive, if it has one: its redirects, and then the response."""
    if not archive.is_wanted(options):
        return {}
    members = archive.redirects(lease) + (archive.response(fetched) if fetched else b"")
    return {"warc": members} if members else {}


def _fields(lease: Lease, fetched: Fetched, body_hash: str) -> dict[str, Any]:
    return {
        "url": lease.url,
        "final_url": fetched.url,
        "status_code": fetched.status,
        "headers": fetched.headers,
        "content_type": fetched.headers.get("content-type", ""),
        "depth": lease.depth,
        "fetched_at": fetched.fetched_at or timestamp(),
        "title": None,
        "link_count": 0,
        "rendered_with": "http",
        "size": len(fetched.body),
        "body_hash": body_hash,
    }


def record_of(
    options: Options, lease: Lease, fetched: Fetched, fields: dict[str, Any], outlinks: list[str]
) -> Made:
    """The record of a page whose line in pages.jsonl is `fields`."""
    graph = {"url": lease.url, "final_url": fetched.url, "outlinks": outlinks}
    body = fetched.body
    if "screenshot" in fields and lease.drainer != "transient":  # with no folder, it stays a data: URL
        body = base64.b64decode(fields["screenshot"].partition(",")[2])
        fields = fields | dict.fromkeys(("file", "screenshot"), _file_path(body, ".png"))
    parts = {"pages": line(fields), "link_graph": line(graph)} | _archived(options, lease, fetched)
    if "file" in fields:
        parts["file"] = body
    return Record("page", lease.url, parts), [mark for mark in _MARKED if mark in fields]


def page_fields(
    options: Options,
    lease: Lease,
    fetched: Fetched,
    document: Document,
    extras: dict[str, Any],
    *,
    body_hash: str,
) -> dict[str, Any]:
    """A page's line in pages.jsonl, with the crawl's formats and the `extras`."""
    fields, source = _fields(lease, fetched, body_hash), PageSource(document, options)
    fields["title"], fields["link_count"] = document.title, len(document.outlinks)
    if options.no_store or "html" not in options.formats:  # else see fields_for_recrawl
        fields["content_hash"] = _content_hash(source)
    if misses_include_tags(document, options):
        fields["nothing_included"] = True
    if document.converted_from:
        fields["converted_from"] = document.converted_from
        fields |= _file_field(options, fetched)
    return fields | extras | render_source(source)


def fields_for_recrawl(
    options: Options, lease: Lease, document: Document, fields: dict[str, Any], digest: str | None
) -> dict[str, str]:
    """The last of a page's fields, by which recrawls compare it. `digest` is what `Likeness` gave.

    A `content_hash` can be made from stored HTML at any time, and costs more than all the rest of
    such a page. So it is left out until a recrawl finds that the cheaper hashes differ.
    """
    added, body_hash = {}, fields["body_hash"]
    if digest and digest != digest_of_bytes(body_hash):
        added["content_key"] = digest
    earlier = lease.previous
    if not earlier or "content_hash" in fields or earlier.get("body_hash") == body_hash:
        return added
    links_lead_alike = document.base == document.url  # the digest has them as they are written
    if not (digest and earlier.get("content_key") == digest and links_lead_alike):
        whole = Document.stored(fields)  # `Likeness` has stripped the first tree
        added["content_hash"] = _content_hash(PageSource(whole, options))
    return added


def _content_hash(source: PageSource) -> str:
    """Where only the main content is stored, a change anywhere else is of no account."""
    from crawler.content.fingerprint import fingerprint, fingerprint_of_part

    document, options = source.document, source.options
    formats = options.wanted_formats()
    is_web_page = not document.converted_from
    if (
        is_web_page
        and formats
        and all(each.is_main_content for each in formats)
        and not options.extract_model
    ):
        return fingerprint_of_part(source.main_content, document)
    return fingerprint(document, options.exclude_tags)


def file_record(
    options: Options, lease: Lease, fetched: Fetched, extras: dict[str, Any], *, body_hash: str
) -> Made:
    """A body that is not read."""
    fields = _fields(lease, fetched, body_hash) | {"content_hash": body_hash} | extras
    return record_of(options, lease, fetched, fields | _file_field(options, fetched), [])


def _file_field(options: Options, fetched: Fetched) -> dict[str, str]:
    """Where the body is saved, if it is. Nothing but a short, plain extension comes from the site."""
    if options.no_store or not options.follow_binary:
        return {}
    extension = _extension(fetched.headers.get("content-type", ""), fetched.url)
    return {"file": _file_path(fetched.body, extension)}


def _file_path(body: bytes, extension: str) -> str:
    digest = hashlib.sha256(body).hexdigest()
    return f"files/{digest[:2]}/{digest}{extension}"


def _extension(content_type: str, url: str) -> str:
    """The usual one for the media type, or else the URL's own."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type != "application/octet-stream" and (usual := mimetypes.guess_extension(media_type)):
        return usual
    own = re.search(r"\.[a-z0-9]{1,8}$", path_of(url).lower())
    return own[0] if own else ".bin"


def discard_record(
    options: Options,
    lease: Lease,
    outcome: Outcome,
    reason: str,
    *,
    status: int | None,
    attempts: int,
    duplicate_of: str | None = None,
) -> Made:
    fields: dict[str, Any] = {
        "url": lease.url,
        "outcome": outcome,
        "reason": reason,
        "attempts": attempts,
        "depth": lease.depth,
        "status_code": status,
        "discarded_at": timestamp(),
    }
    if lease.target:
        fields["final_url"] = lease.target
    if duplicate_of:
        fields["duplicate_of"] = duplicate_of
    if recrawl.is_diverted(lease, outcome, status):
        fields["diverted"] = True
    return Record("discard", lease.url, {"discarded": line(fields)} | _archived(options, lease)), []
