"""The innermost httpx transport: aiohttp, with the address guard on every connection."""

import asyncio
import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import httpx
import yarl
from aiohttp.client_proto import ResponseHandler

from crawler import limits
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.guard import PrivateAddress, is_loopback, is_public
from crawler.fetch.lenient import LenientHandler

_IDLE_SECONDS = 4  # under the 5 s after which common servers hang up
_NO_TIMEOUT = aiohttp.ClientTimeout()
_current: ContextVar[RequestContext] = ContextVar("request")


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts what the usual CA variables name, or else the Mozilla roots."""
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    bundle = os.environ.get("SSL_CERT_FILE") or bundle
    try:
        return ssl.create_default_context(cafile=bundle) if bundle else httpx.create_ssl_context()
    except OSError:
        raise httpx.ConnectError(f"cannot load CA certificates from {bundle}: name a PEM file") from None


def _guarded_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Sees the very address that is connected to, so a DNS answer cannot change after the check."""
    family, kind, protocol, _, (host, *_) = address
    if not is_public(str(host)):
        raise PrivateAddress(str(host))
    return socket.socket(family, kind, protocol)


def refuse_private_name(host: str) -> None:
    """The guard's check for requests whose connections we do not make ourselves."""
    try:
        private = not is_public(host)
    except ValueError:
        private = is_loopback(host.rstrip("."))
    if private:
        raise PrivateAddress(host)


class _Request(aiohttp.ClientRequest):
    async def send(self, conn: Any) -> aiohttp.ClientResponse:
        _current.get().on_send()  # DNS, TCP and TLS are done: the next step writes the request
        return await super().send(conn)


def _translate(error: Exception) -> httpx.TransportError:
    if isinstance(error, aiohttp.ClientHttpProxyError):  # its text would show the proxy's password
        return httpx.ProxyError(f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return httpx.ProxyError("cannot connect to the proxy")
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", error.certificate_error)
        return httpx.ConnectError(f"the TLS certificate of {error.host} is not trusted: {why}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return httpx.ConnectError(f"cannot resolve {error.host}: {error.os_error.strerror}")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = error.os_error
        why = os.strerror(cause.errno) if cause.errno and not isinstance(cause, ssl.SSLError) else cause
        return httpx.ConnectError(f"cannot connect to {error.host}:{error.port}: {why}")
    if isinstance(error, aiohttp.ClientPayloadError):
        return httpx.ReadError("the connection closed before the body was complete")
    if isinstance(error, aiohttp.ClientResponseError):
        return httpx.RemoteProtocolError(f"the response is not valid HTTP: {error.message}")
    return httpx.ReadError(str(error) or type(error).__name__)


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while chunk := await self._response.content.readany():
                yield chunk
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise _translate(error) from error

    async def aclose(self) -> None:
        self._response.release()  # closes the connection unless the body was read to its end


class NetworkTransport(httpx.AsyncBaseTransport):
    """Sends exactly one request: no redirects, cookies, decompression, time-outs or retries."""

    def __init__(self) -> None:
        # Two pools, so that a guarded request never reuses a connection to a private address.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._resolver: aiohttp.AsyncResolver | None = None
        self._proxies = getproxies_environment()
        self._bypasses = lru_cache(4096)(lambda host: proxy_bypass_environment(host, self._proxies))

    def _dns(self) -> aiohttp.AsyncResolver:
        # c-ares has no thread pool for slow names to fill.
        self._resolver = self._resolver or aiohttp.AsyncResolver()
        return self._resolver

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        if guarded not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                resolver=self._dns(),
                ttl_dns_cache=300,
                keepalive_timeout=_IDLE_SECONDS,
                socket_factory=_guarded_socket if guarded else None,
            )
            handler: type[ResponseHandler] = LenientHandler  # aiohttp has no public way to set this
            connector._factory = partial(handler, loop=asyncio.get_running_loop())
            session = self._sessions[guarded] = aiohttp.ClientSession(
                connector=connector,
                request_class=_Request,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                timeout=_NO_TIMEOUT,
                read_bufsize=2**18,
                max_line_size=limits.HEADER_BYTES,
                max_field_size=limits.HEADER_BYTES,
                max_headers=limits.HEADER_COUNT,
            )
            session._retry_connection = False  # a silent second request would come without its delay
        return self._sessions[guarded]

    def _proxy_from_environment(self, url: yarl.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or self._bypasses(url.host_port_subcomponent):
            return None
        if "://" in proxy and not proxy.lower().startswith(("http://", "https://")):
            raise httpx.ProxyError(
                "a proxy variable names a proxy that is not HTTP: unset it, or give --proxy"
            )
        return str(proxy if "://" in proxy else f"http://{proxy}")

    async def _check_behind_proxy(self, host: str) -> None:
        """The proxy makes the connection, so the best that we can do is to resolve the name too."""
        refuse_private_name(host)
        try:
            answers = await self._dns().resolve(host, 0, socket.AF_UNSPEC)
        except OSError:
            return  # only the proxy can resolve outside names
        for answer in answers:
            refuse_private_name(answer["host"])

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        context: RequestContext = request.extensions[EXTENSION]
        _current.set(context)
        try:
            url = yarl.URL(context.url, encoded=True)
            proxy = context.proxy or (self._proxy_from_environment(url) if self._proxies else None)
            if proxy and not context.allow_private:
                await self._check_behind_proxy(url.raw_host or "")
            response = await self._session(not (context.allow_private or proxy)).request(
                request.method,
                url,
                headers=[
                    (name.decode(), value.decode(errors="replace")) for name, value in request.headers.raw
                ],
                data=(await request.aread() or None) if request.method != "GET" else None,
                allow_redirects=False,
                proxy=proxy,
                ssl=tls_context() if url.scheme == "https" or proxy else True,
            )
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise _translate(error) from error
        version = response.version or aiohttp.HttpVersion11
        return httpx.Response(
            response.status,
            headers=response.raw_headers,
            stream=_Body(response),
            extensions={
                "http_version": b"HTTP/%d.%d" % version,
                "reason_phrase": (response.reason or "").encode(errors="surrogateescape"),
            },
        )

    async def aclose(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        if self._resolver:
            await self._resolver.close()


class ForeignTransport(httpx.AsyncBaseTransport):
    """Stands in for NetworkTransport around a transport that the user gave."""

    def __init__(self, inner: httpx.AsyncBaseTransport) -> None:
        self._inner = inner

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        context: RequestContext = request.extensions[EXTENSION]
        if not context.allow_private:
            refuse_private_name(request.url.host)
        response = await self._inner.handle_async_request(request)
        context.on_send()  # there is no telling when it left, only that it has by now
        return response
