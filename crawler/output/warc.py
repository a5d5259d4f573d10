"""WARC 1.1 records, each one gzip member."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from crawler.errors import require_extra
from crawler.output.lines import BadFile, Source
from crawler.urls.normalise import resolve
from crawler.version import __version__

_SECRET = {b"set-cookie", b"set-cookie2"}
_REDIRECT = re.compile(rb"HTTP/\S+ 30[12378] .*?\r\nlocation: *([^\r]*)", re.IGNORECASE | re.DOTALL)
_GZIP = zlib.MAX_WBITS + 16
_HEAD_BYTES = 32 * 1024  # more than a record's own header, whose longest field is a URL


def _writer() -> Any:
    try:
        from warcio.warcwriter import WARCWriter
    except ImportError:
        require_extra("warc", "warcio")
        raise
    return WARCWriter(BytesIO(), gzip=False, warc_version="1.1")


def _member(writer: Any, record: Any) -> bytes:
    writer.write_record(record)
    # warcio's own gzip is fixed at level 9, which takes longer than all the rest of a page's work.
    return zlib.compress(writer.out.getbuffer(), 3, _GZIP)


def warcinfo(filename: str) -> bytes:
    """The record that starts an archive file."""
    writer = _writer()
    fields = {"software": f"Tiptoe/{__version__}", "format": "WARC File Format 1.1"}
    return _member(writer, writer.create_warcinfo_record(filename, fields))


def _one_line(text: bytes) -> bytes:
    return text.replace(b"\r", b" ").replace(b"\n", b" ")


def _http_head(status_line: str, headers: list[tuple[bytes, bytes]], size: int) -> bytes:
    """The header block as received, less cookies and any framing that is not true of the stored body."""
    lines = [status_line.encode(errors="surrogateescape")]
    for name, value in headers:
        lower = name.lower()
        if lower == b"transfer-encoding" or (lower == b"content-length" and value.strip() != b"%d" % size):
            name = b"X-Crawler-" + name
        if lower not in _SECRET:
            lines.append(name + b": " + value)
    return b"\r\n".join(map(_one_line, lines)) + b"\r\n\r\n"


def warc_records(
    *,
    url: str,
    date: str,
    http_version: str,
    status: int,
    reason: str,
    headers: list[tuple[bytes, bytes]],
    body: bytes,
) -> bytes:
    """The record of one response. `body` is encoded as `headers` say, but no longer chunked."""
    writer = _writer()
    from warcio.statusandheaders import StatusAndHeaders

    head = _http_head(f"HTTP/{http_version.removeprefix('HTTP/')} {status} {reason}", headers, len(body))

    class Received(StatusAndHeaders):  # type: ignore[misc]
        def to_ascii_bytes(self, filter_func: object = None) -> bytes:
            return head  # warcio would percent-encode every byte outside ASCII

    record = writer.create_warc_record(
        url,
        "response",
        payload=BytesIO(body),
        length=len(body),
        http_headers=Received(str(status), []),
        warc_headers_dict={"WARC-Type": "response", "WARC-Date": date},
    )
    return _member(writer, record)


def redirect_target(member: bytes, url: str) -> str | None:
    """Where the archived response from `url` redirects to, if it does."""
    start = zlib.decompressobj(_GZIP).decompress(member, 4 * _HEAD_BYTES)
    match = _REDIRECT.match(start.split(b"\r\n\r\n", 2)[1])
    return resolve(match[1].decode(errors="replace"), url) if match else None


def responses(source: Source) -> Iterator[tuple[str, int, int]]:
    """The target URI, offset and size of each member of an archive file that has a target."""
    with source.open() as file:
        offset, data = 0, b""
        while offset < source.end and (data := data or file.read(_HEAD_BYTES)):
            start, member, head = offset, zlib.decompressobj(_GZIP), b""
            while not member.eof:
                try:
                    if not (data := data or file.read(_HEAD_BYTES)):
                        raise zlib.error("it ends too soon")
                    head += member.decompress(data)[: _HEAD_BYTES - len(head)]
                except zlib.error as error:
                    raise BadFile(f"{source.path} is not whole gzip data ({error}): copy it again") from None
                offset += len(data) - len(member.unused_data)
                data = member.unused_data
            if target := head.partition(b"\r\n\r\n")[0].partition(b"\r\nWARC-Target-URI: ")[2]:
                yield target.partition(b"\r\n")[0].decode(), start, offset - start
