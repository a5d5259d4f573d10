"""A visit's responses as WARC records. Those of redirects wait in the entry's notes until it ends."""

import base64
from typing import Any

from crawler.fetch.client import Fetched
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.model.records import timestamp

_REPLAYABLE_CODINGS = ("", "gzip")
"""The content codings that every replay tool can undo."""


def is_wanted(options: Options) -> bool:
    return "warc" in options.formats and not options.no_store


def response(fetched: Fetched) -> bytes:
    """The response as received, but decoded if a replay tool might not know its coding."""
    if fetched.headers.get("content-encoding", "").lower() in _REPLAYABLE_CODINGS:
        return _member(fetched, fetched.response.headers.raw, fetched.raw)
    return _member(fetched, _without_coding(fetched), fetched.body)


def notes_on_redirect(options: Options, lease: Lease, fetched: Fetched) -> dict[str, Any]:
    """Keeps a redirect's status and headers. A page whose script leads on is kept whole."""
    if not is_wanted(options):
        return {}
    member = _member(fetched, _without_coding(fetched), b"") if fetched.location else response(fetched)
    return {"archived": base64.b64encode(redirects(lease) + member).decode()}


def redirects(lease: Lease) -> bytes:
    """The records of the redirects that the entry has followed."""
    return base64.b64decode(lease.notes.get("archived", ""))


def _without_coding(fetched: Fetched) -> list[tuple[bytes, bytes]]:
    return [
        (b"X-Crawler-" + name if name.lower() == b"content-encoding" else name, value)
        for name, value in fetched.response.headers.raw
    ]


def _member(fetched: Fetched, headers: list[tuple[bytes, bytes]], body: bytes) -> bytes:
    from crawler.output.warc import warc_records

    return warc_records(
        url=fetched.url,
        date=fetched.fetched_at or timestamp(),
        http_version=fetched.response.http_version,
        status=fetched.status,
        reason=fetched.response.reason_phrase,
        headers=headers,
        body=body,
    )
