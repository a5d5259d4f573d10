"""Opens connections: directly, with the address guard on each one, or through a proxy."""

import asyncio
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohappyeyeballs
import httpx

from crawler.fetch import faults
from crawler.fetch.connection import HttpConnection, request_head
from crawler.fetch.context import RequestContext
from crawler.fetch.guard import PrivateAddress, is_public, refuse_private_name
from crawler.fetch.proxies import Proxy
from crawler.fetch.resolver import Resolver
from crawler.fetch.tls import tls_context

_NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305, section 5


class Route(NamedTuple):
    """Where a connection leads, and on what terms. Only requests with the same route may share one."""

    origin: str
    allow_private: bool
    proxy: Proxy | None

    @property
    def forwarded(self) -> bool:
        """Whether a proxy reads each request and passes it on, rather than opening a tunnel."""
        return self.proxy is not None and not self.proxy.is_socks and self.origin.startswith("http:")


class Connector:
    def __init__(self) -> None:
        self._resolver = Resolver()

    async def connect(self, route: Route, context: RequestContext) -> HttpConnection:
        """A connection that is ready for a request. Raises PrivateAddress or an httpx.TransportError."""
        origin = urlsplit(route.origin)
        secure = origin.scheme == "https"
        host, port = origin.hostname or "", origin.port or (443 if secure else 80)
        tls_name = host.rstrip(".") if secure else None  # RFC 6066, section 3
        try:
            if route.proxy is None:
                addresses = await self._permitted_addresses(host, route, context)
                return await _speak_http(await _open_socket(addresses, port), tls_name)
            if not route.allow_private:
                await self._check_behind_proxy(host)
            if route.proxy.is_socks:
                return await _speak_http(await self._socks_tunnel(route.proxy, host, port), tls_name)
            connection = await self._connect_to_proxy(route.proxy, context)
            if tls_name:
                await _tunnel(connection, route.proxy, tls_name, port)
            return connection
        except OSError as error:
            failure = faults.connect_failure(host, port, error)
        if isinstance(failure, faults.NoRoute) and await self._resolver.works():
            raise httpx.ConnectError(str(failure))
        raise failure

    async def address(self, route: Route, context: RequestContext) -> str:
        """The IP address of a direct route. Of several it is the same one, in whatever order they come."""
        addresses = await self._permitted_addresses(urlsplit(route.origin).hostname or "", route, context)
        return min(addresses, key=lambda address: (":" in address, address))

    async def aclose(self) -> None:
        await self._resolver.aclose()

    async def _permitted_addresses(self, host: str, route: Route, context: RequestContext) -> list[str]:
        """These very addresses are connected to, so a DNS answer cannot change after the check."""
        context.waiting_for = "the resolver"
        try:
            addresses = await self._resolver.addresses(host)
        except asyncio.CancelledError:
            if self._resolver.worked_when_checked:
                context.waiting_for, context.waits_for_site = f"the name servers of {host}", True
            raise
        context.waiting_for = None
        permitted = addresses if route.allow_private else list(filter(is_public, addresses))
        if not permitted:
            raise PrivateAddress(addresses[0])
        return permitted

    async def _check_behind_proxy(self, host: str) -> None:
        """The proxy makes the connection, so the best that we can do is to resolve the name too."""
        refuse_private_name(host)
        for address in await self._resolver.addresses_if_quick(host):
            refuse_private_name(address)

    async def _connect_to_proxy(self, proxy: Proxy, context: RequestContext) -> HttpConnection:
        context.waiting_for = "the proxy"
        try:
            sock = await _open_socket(await self._resolver.addresses(proxy.host), proxy.port)
            connection = await _speak_http(sock, proxy.host if proxy.scheme == "https" else None)
        except (OSError, httpx.ConnectError) as error:
            raise faults.proxy_unreachable(error) from None
        context.waiting_for = None
        return connection

    async def _socks_tunnel(self, proxy: Proxy, host: str, port: int) -> socket.socket:
        """A socket that leads to the host, whose name the proxy resolves."""
        import python_socks
        from python_socks.async_.asyncio import Proxy as Socks

        try:
            addresses = await self._resolver.addresses(proxy.host)
        except httpx.ConnectError as error:
            raise faults.proxy_unreachable(error) from None
        for address in addresses:
            socks = Socks(
                python_socks.ProxyType.SOCKS5, address, proxy.port, proxy.username, proxy.password, rdns=True
            )
            try:
                return await socks.connect(host, port)
            except python_socks.ProxyConnectionError as error:
                failure = faults.proxy_unreachable(error)
            except python_socks.ProxyError as error:
                raise faults.socks_refusal(str(error), error.error_code) from None
        raise failure


async def _open_socket(addresses: list[str], port: int) -> socket.socket:
    """Connect to whichever of the addresses answers first."""
    candidates: list[aiohappyeyeballs.AddrInfoType] = [
        (
            socket.AF_INET6 if ":" in each else socket.AF_INET,
            socket.SOCK_STREAM,
            socket.IPPROTO_TCP,
            "",
            (each, port),
        )
        for each in addresses
    ]
    return await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)


async def _speak_http(sock: socket.socket, tls_name: str | None) -> HttpConnection:
    """Take a socket over. With `tls_name`, the server must hold a certificate for that name."""
    try:
        tls = tls_context() if tls_name else None
    except faults.LocalFault:
        sock.close()
        raise
    loop = asyncio.get_running_loop()
    _, connection = await loop.create_connection(HttpConnection, sock=sock, ssl=tls, server_hostname=tls_name)
    return connection


async def _tunnel(connection: HttpConnection, proxy: Proxy, host: str, port: int) -> None:
    """Turn a connection to an HTTP proxy into a TLS connection to the host (RFC 9110, section 9.3.6)."""
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:
        fields = [(b"Host", target.encode()), *proxy.authorization()]
        connection.send("CONNECT", request_head("CONNECT", target, fields))
        status = (await connection.read_head()).status
        if status >= 300:
            raise faults.proxy_refusal(status)
        if not connection.reusable:
            raise httpx.ProxyError("the proxy closed the tunnel")
        await connection.start_tls(tls_context(), host)
    except BaseException:
        connection.close()
        raise
