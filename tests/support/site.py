"""A web site on real loopback sockets. It logs every arrival, and can misbehave by name.

A route is a `Reply`, or an async function of the `Hit` that returns one (or None, having written to
`hit.writer` itself).
"""

import asyncio
import contextlib
import itertools
import socket
import struct
import sys
import threading
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from http.client import responses

_LAST_DATA_RECEIVED = 52  # the offset of tcpi_last_data_recv in Linux's struct tcp_info
_CLOCK_MONOTONIC_COARSE = 6  # its resolution is the kernel's tick


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict | list = field(default_factory=dict)
    content_type: str | None = "text/html"
    distinct: bool = False
    """Serve it with an unseen mark of the path, so that it is a different page at each URL."""

    def body_at(self, path):
        mark = f'<data value="{zlib.crc32(path.encode()):08x}"></data>' if self.distinct else ""
        return b"" if self.status == 304 else _bytes(self.body) + mark.encode()

    def head(self, length):
        pairs = list(self.headers.items() if isinstance(self.headers, dict) else self.headers)
        pairs += [("Content-Type", self.content_type)] * bool(self.content_type)
        pairs += [("Content-Length", str(length))] * (length is not None)
        lines = [f"HTTP/1.1 {self.status} {responses.get(self.status, 'Odd')}".encode()]
        lines += [_bytes(name) + b": " + _bytes(value) for name, value in pairs]
        return b"\r\n".join(lines) + b"\r\n\r\n"


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def _arrival(connection):
    """When the request just read came in. A busy machine may run the server long after that.

    Linux tells it to within a tick, so a tick is added: the result is never earlier than the truth.
    """
    with contextlib.suppress(OSError):
        while sys.platform == "linux":
            before = time.monotonic()
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 104)
            now = time.monotonic()
            if now - before < 0.001:  # else this thread was held up, and `info` is of another moment
                waited = struct.unpack_from("I", info, _LAST_DATA_RECEIVED)[0] / 1000
                return min(now, now - waited + time.clock_getres(_CLOCK_MONOTONIC_COARSE))
    return time.monotonic()


@dataclass(slots=True)
class Hit:
    at: float
    address: str
    """The loopback address that was connected to, which is the crawler's domain."""
    method: str
    path: str
    headers: dict
    reader: asyncio.StreamReader = field(repr=False)
    writer: asyncio.StreamWriter = field(repr=False)
    opened_at: float = field(default_factory=time.monotonic)
    """When the server took it up, which may be later than `at`."""
    ended_at: float | None = None
    status: int | None = None


def html(*links, title="Page", text="", distinct=True):
    """A crawl takes equal pages for one. With `distinct=False`, these are equal wherever they are served."""
    anchors = "".join(f'<a href="{link}">{link}</a> ' for link in links)
    return Reply(f"<!doctype html><title>{title}</title><p>{text}</p>{anchors}", distinct=distinct)


def status(code, **headers):
    return Reply(f"status {code}", code, {name.replace("_", "-"): value for name, value in headers.items()})


def redirect(to, code=302, **headers):
    return status(code, Location=to, **headers)


def plain(text, content_type="text/plain"):
    return Reply(text, content_type=content_type)


async def answer(route, hit):
    return route if isinstance(route, Reply) else await route(hit)


def in_turn(*routes):
    """Each route once, and then the last for ever."""
    turns = itertools.chain(routes, itertools.repeat(routes[-1]))
    return lambda hit: answer(next(turns), hit)


def slow(seconds, route):
    async def handle(hit):
        await asyncio.sleep(seconds)
        return await answer(route, hit)

    return handle


async def hang(hit):
    """Never answers. Ends when the client goes."""
    await hit.reader.read()


async def hang_up(hit):
    hit.writer.transport.abort()


async def trickle(hit):
    hit.writer.write(Reply().head(None))
    while True:
        hit.writer.write(b"<p>more")
        await hit.writer.drain()
        await asyncio.sleep(0.05)


async def cut_short(hit):
    hit.writer.write(Reply().head(5000) + b"<title>Half</title>")
    await hit.writer.drain()


def tree(pages, fanout=10, text=""):
    """A route for /0 to /pages-1, in which page n links to its children and back to /0."""

    async def handle(hit):
        name = hit.path.lstrip("/")
        if not name.isdigit() or int(name) >= pages:
            return status(404)
        children = range(int(name) * fanout + 1, min((int(name) + 1) * fanout + 1, pages))
        return html("/0", *(f"/{child}" for child in children), title=name, text=text)

    return handle


def address(number):
    """The number-th loopback address after 127.0.0.1. Each is a domain of its own."""
    return f"127.1.{number // 250}.{number % 250 + 1}"


class Site:
    """`site["/a"] = route` serves a path on every address, and `site["127.1.0.1", "/a"]` on one."""

    def __init__(self, tls=None):
        self.routes = {}
        self.fallback = status(404)
        self.hits = []
        self._tls = tls
        self._ports = {}
        self._servers = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __setitem__(self, where, route):
        self.routes[where] = route

    def url(self, path="/", host="127.0.0.1"):
        """Listens on `host` from now on."""
        if host not in self._ports:
            self._call(self._listen(host))
        name = f"[{host}]" if ":" in host else host
        return f"{'https' if self._tls else 'http'}://{name}:{self._ports[host]}{path}"

    def paths(self, host=None):
        """What was asked for, in order, robots.txt aside."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt" and host in (None, hit.address)]

    def by_address(self):
        grouped = defaultdict(list)
        for hit in list(self.hits):
            grouped[hit.address].append(hit)
        return grouped

    def gaps(self, host=None):
        """Seconds between successive arrivals at one address, or at each."""
        return [
            later.at - earlier.at
            for where, hits in self.by_address().items()
            if host in (None, where)
            for earlier, later in itertools.pairwise(hits)
        ]

    def most_at_once(self):
        """The most requests that any one address had open together."""
        most = 0
        for hits in self.by_address().values():
            changes = sorted(
                [(h.opened_at, 1) for h in hits] + [(h.ended_at, -1) for h in hits if h.ended_at]
            )
            most = max(most, *itertools.accumulate(change for _, change in changes))
        return most

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self, host):
        listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._ports[host] = listener.getsockname()[1]
        self._servers.append(
            await asyncio.start_server(self._serve, sock=listener, ssl=self._tls, backlog=1024)
        )

    async def _close(self):
        for server in self._servers:
            server.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        host = writer.get_extra_info("sockname")[0]
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self._serve_one(host, reader, writer):
                pass
        writer.close()

    async def _serve_one(self, host, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
        method, path, _ = first.split(" ")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        hit = Hit(_arrival(writer.get_extra_info("socket")), host, method, path, headers, reader, writer)
        self.hits.append(hit)
        try:
            reply = await answer(self.routes.get((host, path)) or self.routes.get(path) or self.fallback, hit)
        finally:
            hit.ended_at = time.monotonic()
        if reply:
            hit.status, body = reply.status, reply.body_at(path)
            writer.write(reply.head(len(body)) + body)
            await writer.drain()
        return bool(reply)


def held(gate, route):
    """A route that answers once the threading.Event is set."""

    async def handle(hit):
        while not gate.is_set():
            await asyncio.sleep(0.01)
        return await answer(route, hit)

    return handle
