"""The innermost httpx transport, which keeps connections open between requests."""

from typing import Self

import httpx

from crawler.fetch.connection import HttpConnection, request_head
from crawler.fetch.connector import Connector, Route
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.faults import proxy_refusal
from crawler.fetch.guard import refuse_private_name
from crawler.fetch.pool import ConnectionPool
from crawler.fetch.proxies import Proxies


class _Body(httpx.AsyncByteStream):
    """A response's body. Closing it closes the connection too, unless it was read to its end."""

    def __init__(self, connection: HttpConnection, route: Route, pool: ConnectionPool) -> None:
        self._connection: HttpConnection | None = connection
        self._route, self._pool = route, pool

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
            self._pool.give_back(self._route, self._connection)
            self._connection = None


class NetworkTransport(httpx.AsyncBaseTransport):
    """Sends exactly one request: no redirects, cookies, decompression, time-outs or retries."""

    def __init__(self) -> None:
        self._proxies = Proxies()
        self._connector = Connector()
        self._pool = ConnectionPool(self._connector)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        context: RequestContext = request.extensions[EXTENSION]
        origin = context.url[: context.url.index("/", len("https://"))]
        route = Route(origin, context.allow_private, self._proxies.choose(origin, context.proxy))
        message = _head(request, context.url, route)
        if request.method != "GET":
            message += await request.aread()

        if context.on_address and route.proxy is None:
            context.on_address(await self._connector.address(route, context))
        connection = await self._pool.take(route, context)
        try:
            # This is the only place where a request leaves, and nothing can come between these two lines.
            context.on_send()
            connection.send(request.method, message)
            head = await connection.read_head()
            if head.status == 407 and route.forwarded:
                raise proxy_refusal(head.status)
        except BaseException:
            connection.close()
            self._pool.give_back(route, connection)
            raise
        return httpx.Response(
            head.status,
            headers=head.fields,
            stream=_Body(connection, route, self._pool),
            extensions={"http_version": head.version, "reason_phrase": head.reason},
        )

    async def aclose(self) -> None:
        self._pool.close()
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
