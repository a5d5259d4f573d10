"""The innermost httpx transport, which keeps connections open between requests."""

import asyncio
import math
import time
from typing import Self

import httpx

from crawler.fetch.connection import HttpConnection, request_head
from crawler.fetch.connector import Connector, Route
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.faults import proxy_refusal
from crawler.fetch.guard import refuse_private_name
from crawler.fetch.proxies import Proxies
from crawler.fetch.sockets import socket_share

_IDLE_SECONDS = 4  # under the 5 s after which common servers hang up
_SWEEP_SECONDS = 1


class _IdleConnections:
    """Connections that wait for another request. Those that wait too long are closed."""

    def __init__(self) -> None:
        self._by_route: dict[
            Route, list[tuple[float, HttpConnection]]
        ] = {}  # with their expiry, soonest first
        self._next_sweep: asyncio.TimerHandle | None = None
        self._closed = False
        self._room = socket_share()

    def take(self, route: Route) -> HttpConnection | None:
        waiting = self._by_route.get(route)
        while waiting:
            expiry, connection = waiting.pop()
            self._room += 1
            if connection.reusable and time.monotonic() < expiry:
                return connection
            connection.close()
        return None

    def put(self, route: Route, connection: HttpConnection) -> None:
        if self._closed or not connection.reusable or not self._room:
            connection.close()
            return
        self._room -= 1
        self._by_route.setdefault(route, []).append((time.monotonic() + _IDLE_SECONDS, connection))
        if self._next_sweep is None:
            self._next_sweep = asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)

    def close(self) -> None:
        self._closed = True
        if self._next_sweep:
            self._next_sweep.cancel()
        self._close_expired(math.inf)

    def _sweep(self) -> None:
        self._close_expired(time.monotonic())
        self._next_sweep = None
        if self._by_route:
            self._next_sweep = asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)

    def _close_expired(self, now: float) -> None:
        for route, waiting in list(self._by_route.items()):
            while waiting and waiting[0][0] <= now:
                _, connection = waiting.pop(0)
                self._room += 1
                connection.close()
            if not waiting:
                del self._by_route[route]


class _Body(httpx.AsyncByteStream):
    """A response's body. Closing it closes the connection too, unless it was read to its end."""

    def __init__(self, connection: HttpConnection, route: Route, idle: _IdleConnections) -> None:
        self._connection: HttpConnection | None = connection
        self._route, self._idle = route, idle

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if self._connection is None:
            raise httpx.StreamClosed
        if data := await self._connection.read():
            return data
        raise StopAsyncIteration

    async def aclose(self) -> None:
        if self._connection:
            self._idle.put(self._route, self._connection)
            self._connection = None


class NetworkTransport(httpx.AsyncBaseTransport):
    """Sends exactly one request: no redirects, cookies, decompression, time-outs or retries."""

    def __init__(self) -> None:
        self._proxies = Proxies()
        self._connector = Connector()
        self._idle = _IdleConnections()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        context: RequestContext = request.extensions[EXTENSION]
        origin = context.url[: context.url.index("/", len("https://"))]
        route = Route(origin, context.allow_private, self._proxies.choose(origin, context.proxy))
        message = _head(request, context.url, route)
        if request.method != "GET":
            message += await request.aread()

        if context.on_address and route.proxy is None:
            context.on_address(await self._connector.address(route, context))
        connection = self._idle.take(route) or await self._connector.connect(route, context)
        try:
            # This is the only place where a request leaves, and nothing can come between these two lines.
            context.on_send()
            connection.send(request.method, message)
            head = await connection.read_head()
            if head.status == 407 and route.forwarded:
                raise proxy_refusal(head.status)
        except BaseException:
            connection.close()
            raise
        return httpx.Response(
            head.status,
            headers=head.fields,
            stream=_Body(connection, route, self._idle),
            extensions={"http_version": head.version, "reason_phrase": head.reason},
        )

    async def aclose(self) -> None:
        self._idle.close()
        await self._connector.aclose()


def _head(request: httpx.Request, url: str, route: Route) -> bytes:
    url = url.partition("#")[0]
    if route.proxy and route.forwarded:  # RFC 9112, section 3.2.2
        return request_head(request.method, url, request.headers.raw + route.proxy.authorization())
    return request_head(request.method, url.removeprefix(route.origin), request.headers.raw)


class ForeignTransport(httpx.AsyncBaseTransport):
    """Stands in for NetworkTransport around a transport that the user gave."""

    def __init__(self, inner: httpx.AsyncBaseTransport) -> None:
        self._inner = inner

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        context: RequestContext = request.extensions[EXTENSION]
        if not context.allow_private:
            refuse_private_name(request.url.host)
        response = await self._inner.handle_async_request(request)
        try:
            context.on_send()  # there is no telling when it left, only that it has by now
        except BaseException:
            await response.aclose()
            raise
        return response
