"""Reads the head of an HTTP/1.1 response as forgivingly as browsers do.

Real servers send lines without a colon, spaces in names and repeated lengths. libcurl, aiohttp and h11
each refuse some such responses outright, and the page would be lost.
"""

import re
from typing import NamedTuple

import httpx

from crawler import limits

Fields = list[tuple[bytes, bytes]]

_STATUS_LINE = re.compile(rb"[\r\n]*(HTTP/\d(?:\.\d)?) +([1-9]\d\d)(?!\S)[ \t]*([^\r\n]*)")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]++)[ \t]*+:[ \t]*+([^\r\n]*[^\s]|)")
_FRAMING_NAMES = frozenset({b"content-length", b"transfer-encoding", b"connection", b"keep-alive"})
_TIMEOUT = re.compile(rb"timeout=(\d{1,6})", re.IGNORECASE)


class ResponseHead(NamedTuple):
    version: bytes
    status: int
    reason: bytes
    fields: Fields
    length: int | None
    """None if the body is chunked, or runs until the connection closes."""
    chunked: bool
    keep_alive: bool
    keep_alive_seconds: int | None
    """How long the server says that it waits for another request."""


def invalid_response(why: str) -> httpx.RemoteProtocolError:
    return httpx.RemoteProtocolError(f"the response is not valid HTTP: {why}")


def check_head(start: bytes | bytearray) -> None:
    """Raise if what has arrived so far cannot become an acceptable head."""
    if len(start) > limits.HEAD_BYTES:
        raise invalid_response(f"its headers are over {limits.HEAD_BYTES} bytes")
    if not b"HTTP/".startswith(start[:16].lstrip(b"\r\n")[:5]):
        raise invalid_response("it has no status line")


def parse_head(head: bytes) -> ResponseHead:
    """Read a head, without the empty line that ends it. Lines that are not fields are left out."""
    status_line = _STATUS_LINE.match(head)
    if not status_line:
        raise invalid_response("it has no status line")
    version, status, reason = status_line.groups()
    fields = _fields(head)

    framing: dict[bytes, bytes] = {}
    for name, value in fields:
        name = name.lower()
        if name in _FRAMING_NAMES:
            framing[name] = framing[name] + b"," + value if name in framing else value

    # RFC 9112, section 6.3: chunks win over a length, and repeats of one length count as that length.
    chunked = b"chunked" in framing.get(b"transfer-encoding", b"").lower()
    stated, length = framing.get(b"content-length"), None
    if stated is not None:
        if not chunked:
            length = _length(stated)
        if chunked or not stated.isdigit():
            fields = _with_length(fields, length)

    connection = framing.get(b"connection", b"").lower()
    keep_alive = b"close" not in connection and (version != b"HTTP/1.0" or b"keep-alive" in connection)
    timeout = _TIMEOUT.search(framing[b"keep-alive"]) if b"keep-alive" in framing else None
    seconds = int(timeout[1]) if timeout else None
    return ResponseHead(version, int(status), reason, fields, length, chunked, keep_alive, seconds)


def _fields(head: bytes) -> Fields:
    if b"\n " in head or b"\n\t" in head:
        head = _FOLD.sub(b" ", head)  # RFC 9112, section 5.2
    fields: Fields = _FIELD.findall(head.replace(b"\0", b" "))  # RFC 9110, section 5.5
    if len(fields) > limits.HEADER_COUNT:
        raise invalid_response(f"it has more than {limits.HEADER_COUNT} headers")
    if len(head) > limits.HEADER_BYTES:
        check_head(head)
        if any(len(value) > limits.HEADER_BYTES for _, value in fields):
            raise invalid_response(f"a header is over {limits.HEADER_BYTES} bytes")
    return fields


def _length(stated: bytes) -> int:
    first, *repeats = stated.split(b",")
    first = first.strip()
    if not first.isdigit() or len(first) > 19 or (repeats and any(each.strip() != first for each in repeats)):
        raise invalid_response("its Content-Length is not one number")
    return int(first)


def _with_length(fields: Fields, length: int | None) -> Fields:
    """The fields with one true Content-Length, or with none."""
    others = [(name, value) for name, value in fields if name.lower() != b"content-length"]
    return others if length is None else [*others, (b"Content-Length", b"%d" % length)]
