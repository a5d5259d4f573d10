"""A DNS server and proxies on loopback, and single requests to try them with."""

import asyncio
import contextlib
import functools
import inspect
import socket
import struct
import threading
from urllib.parse import urlsplit

import pytest
import uvloop

from crawler.fetch.client import Allowance, FetchError, fetch
from crawler.fetch.context import RequestContext
from tests.support.site import status


class NameServer:
    """Knows the IPv4 addresses in `names`.

    It never answers for a name that starts with "slow", and fails for one that starts with "failing".
    Set `outage` to "silent" or "failing" to have it do so for every name. The outage ends when a name
    is asked for that ends in `recovers_at`.
    """

    def __init__(self):
        self.names, self.asked, self.outage = {}, [], None
        self.recovers_at = None
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self._socket.getsockname())
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while (received := self._socket.recvfrom(2048))[0]:
            query, client = received
            labels, at = [], 12
            while length := query[at]:
                labels.append(query[at + 1 : at + 1 + length].decode().lower())
                at += length + 1
            name, question = ".".join(labels), query[12 : at + 5]
            self.asked.append(name)
            if self.recovers_at and name.endswith(self.recovers_at):
                self.outage = None
            if name.startswith("slow") or self.outage == "silent":
                continue
            if name.startswith("failing") or self.outage == "failing":
                self._socket.sendto(query[:2] + struct.pack("!5H", 0x8182, 1, 0, 0, 0) + question, client)
                continue
            answer = b""
            if name in self.names and question[-4:-2] == b"\0\1":
                answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(self.names[name])
            head = struct.pack("!5H", 0x8180 if name in self.names else 0x8183, 1, bool(answer), 0, 0)
            self._socket.sendto(query[:2] + head + question + answer, client)


async def _copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()


def proxy_to(port, authorization=None):
    """A Site's fallback that makes it a proxy. Whatever is asked for, it connects to 127.0.0.1:`port`."""

    async def handle(hit):
        if hit.headers.get("proxy-authorization") != authorization:
            return status(407)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        if hit.method == "CONNECT":
            hit.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            await asyncio.gather(_copy(hit.reader, writer), _copy(reader, hit.writer))
            return None
        fields = "".join(f"{k}: {v}\r\n" for k, v in hit.headers.items() if not k.startswith("proxy-"))
        writer.write(f"GET {urlsplit(hit.path).path} HTTP/1.1\r\n{fields}\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.rpartition(b"Content-Length:")[2]))
        writer.close()
        hit.writer.write(head[:-2] + b"Connection: close\r\n\r\n" + body)
        return None

    return handle


def raw(response):
    """A route that writes these bytes and hangs up."""

    async def handle(hit):
        hit.writer.write(response)
        await hit.writer.drain()

    return handle


@contextlib.asynccontextmanager
async def socks_proxy(port, login):
    """A SOCKS5 proxy (RFC 1928, RFC 1929) that connects to 127.0.0.1:`port` whatever name is asked for.

    It gives its address, and the list of those names.
    """
    names = []

    async def counted(reader):
        return await reader.readexactly((await reader.readexactly(1))[0])

    async def serve(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            await reader.readexactly(1)
            await counted(reader)
            writer.write(b"\5\2")  # a password is needed
            await reader.readexactly(1)
            if (await counted(reader), await counted(reader)) != login:
                writer.write(b"\1\1")
                return
            writer.write(b"\1\0")
            await reader.readexactly(4)
            names.append((await counted(reader)).decode())
            await reader.readexactly(2)
            from_site, to_site = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"\5\0\0\1" + bytes(6))
            await asyncio.gather(_copy(reader, to_site), _copy(from_site, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield "{}:{}".format(*server.sockets[0].getsockname()), names


async def get(transport, url, *, allow_private=True, proxy=None, on_send=lambda: None, **terms):
    """One request through `fetch`, with no crawl around it."""
    terms = {"headers": {}, "timeout": 10, "allowance": lambda _: Allowance(2**30, whole=True)} | terms
    return await fetch(transport, RequestContext(url, allow_private, proxy, on_send), **terms)


async def failure_of(transport, url, **terms):
    with pytest.raises(FetchError) as raised:
        await get(transport, url, **terms)
    return raised.value


def on_both_loops(test):
    """Run an async test on uvloop, as workers do, and on asyncio's own loop, as a library caller may."""

    @functools.wraps(test)
    def run(loop_factory, **fixtures):
        with asyncio.Runner(loop_factory=loop_factory) as runner:
            runner.run(test(**fixtures))

    signature = inspect.signature(test)
    factory = inspect.Parameter("loop_factory", inspect.Parameter.KEYWORD_ONLY)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), factory])
    del run.__wrapped__
    loops = [uvloop.new_event_loop, asyncio.SelectorEventLoop]
    return pytest.mark.parametrize("loop_factory", loops, ids=["uvloop", "asyncio"])(run)
