"""One HTTP/1.1 connection, which carries one request at a time and never sends one again by itself."""

import asyncio
import re
import ssl
from collections.abc import Callable
from typing import cast

import httptools
import httpx

from crawler.fetch.head import Fields, ResponseHead, check_head, invalid_response, parse_head

_UNREAD_BYTES = 256 * 1024
"""Reading pauses while this much of a body waits for its reader."""
_HEAD_END = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"[A-Za-z-]+ [!-~]+ HTTP/1\.1")


def request_head(method: str, target: str, fields: Fields) -> bytes:
    """A request's line and headers as they are sent. No text in them can start a line of its own."""
    line = f"{method} {target} HTTP/1.1".encode()
    head = b"\r\n".join([line, *map(b": ".join, fields), b"\r\n"])
    lines = len(fields) + 2
    if head.count(b"\n") != lines or head.count(b"\r") != lines or not _REQUEST_LINE.fullmatch(line):
        raise httpx.LocalProtocolError("the URL or a header holds a character that HTTP cannot carry")
    return head


class _Chunks:
    """Undoes chunked framing with llhttp, which calls the `on_` methods."""

    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self.on_body = on_data
        self.ended = False
        self.overran = False
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._parser.feed_data(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")

    def feed(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserError:
            if not self.ended:
                raise invalid_response("its chunks are malformed") from None
            self.overran = True

    def on_message_begin(self) -> None:
        if self.ended:
            raise invalid_response("more follows its last chunk")  # this stops the parser

    def on_message_complete(self) -> None:
        self.ended = True


class HttpConnection(asyncio.Protocol):
    """Call `send`, then `read_head`, then `read` until it gives nothing."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._open = True
        self._paused = False
        self._waiter: asyncio.Future[None] | None = None
        self._error: httpx.TransportError | None = None
        self._method = ""
        self._partial_head = bytearray()
        self._head: ResponseHead | None = None
        self._chunks: _Chunks | None = None
        self._bytes_left: int | None = None
        self._unread: list[bytes] = []
        self._unread_bytes = 0
        self._complete = True

    @property
    def reusable(self) -> bool:
        """Whether another request may follow."""
        return self._open and self._complete and not self._unread

    @property
    def server_waits_seconds(self) -> int | None:
        """For another request, if its last response said so."""
        return self._head.keep_alive_seconds if self._head else None

    def send(self, method: str, request: bytes) -> None:
        self._method, self._head, self._complete = method, None, False
        if self._open:
            self._transport.write(request)
        else:
            self._fail(httpx.WriteError("the server closed the connection before the request was sent"))

    async def read_head(self) -> ResponseHead:
        while self._head is None:
            await self._more()
        return self._head

    async def read(self) -> bytes:
        """What has arrived of the body, without its framing. Empty at the end."""
        while not self._unread:
            if self._complete:
                return b""
            await self._more()
        data = b"".join(self._unread)
        self._unread.clear()
        self._unread_bytes = 0
        if self._paused and self._open:
            self._paused = False
            self._transport.resume_reading()
        return data

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        """Speak TLS from here on, through the tunnel that a proxy has opened."""
        secured = await self._loop.start_tls(self._transport, self, context, server_hostname=host)
        self._transport = cast(asyncio.Transport, secured)

    def close(self) -> None:
        if self._open:
            self._open = False
            self._transport.abort()  # a TLS farewell would hold the descriptor until the server answered

    def _more(self) -> asyncio.Future[None]:
        if self._error:
            raise self._error
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _fail(self, error: httpx.TransportError) -> None:
        self._error = self._error or error
        self.close()

    # The event loop calls the next three.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._complete or not self._open:
            self.close()  # nothing was asked for, so this must not be taken for the next response
            return
        try:
            while data and self._head is None:
                data = self._take_head(data)
            if self._head:
                self._take_body(self._head, data)
        except httpx.RemoteProtocolError as error:
            self._fail(error)
        self._wake()

    def connection_lost(self, error: Exception | None) -> None:
        was_open, self._open = self._open, False
        if self._complete:
            return
        if self._head is None:
            self._fail(httpx.ReadError("the server closed the connection without a response"))
        elif was_open and error is None and self._bytes_left is None and not self._chunks:
            self._complete = True  # a body without framing ends here
        else:
            self._fail(httpx.ReadError("the connection closed before the body was complete"))
        self._wake()

    def _take_head(self, data: bytes) -> bytes:
        """Read the head once it is whole, and return what follows it."""
        held = self._partial_head
        end = None if held else _HEAD_END.search(data)
        if end is None:
            searched = max(len(held) - 2, 0)
            held += data
            if not _HEAD_END.search(held, searched):
                check_head(held)
                return b""
            data = bytes(held)
            held.clear()
            return self._take_head(data)
        head = parse_head(data[: end.start()])
        if head.status >= 200:  # an interim response, such as 103 Early Hints, is passed over
            self._start_body(head)
        return data[end.end() :]

    def _start_body(self, head: ResponseHead) -> None:
        self._head, self._chunks, self._bytes_left = head, None, head.length
        if self._method in ("HEAD", "CONNECT") or head.status in (204, 304):  # RFC 9112, section 6.3
            self._bytes_left = 0
        elif head.chunked:
            self._chunks = _Chunks(self._keep)

    def _take_body(self, head: ResponseHead, data: bytes) -> None:
        overran = False
        if self._chunks:
            self._chunks.feed(data)
            self._complete, overran = self._chunks.ended, self._chunks.overran
        elif self._bytes_left is None:
            self._keep(data)
        else:
            self._keep(data[: self._bytes_left])
            self._bytes_left -= len(data)
            self._complete, overran = self._bytes_left <= 0, self._bytes_left < 0

        if not self._complete:
            if self._unread_bytes > _UNREAD_BYTES and not self._paused:
                self._paused = True
                self._transport.pause_reading()
        elif overran or not (head.keep_alive or self._method == "CONNECT"):
            self.close()

    def _keep(self, data: bytes) -> None:
        if data:
            self._unread.append(data)
            self._unread_bytes += len(data)
