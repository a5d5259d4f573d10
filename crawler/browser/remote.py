"""Talking to a Chromium that runs elsewhere, over a WebSocket."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from crawler.browser.devtools import DevTools
from crawler.errors import CrawlerError


class _WebSocket:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    async def send(self, message: str) -> None:
        try:
            await self._connection.send(message)
        except WebSocketException:
            raise EOFError from None

    async def receive(self) -> str:
        try:
            return await self._connection.recv(decode=True)
        except WebSocketException:
            raise EOFError from None


@contextlib.asynccontextmanager
async def remote_chromium(address: str) -> AsyncIterator[DevTools]:
    try:
        if address.startswith(("http://", "https://")):
            address = await _websocket_address(httpx.URL(address))
        connection = await connect(address, max_size=None, compression=None, proxy=None, close_timeout=1)
    except (OSError, ValueError, KeyError, WebSocketException, httpx.HTTPError, httpx.InvalidURL):
        # The error itself could quote the address, and with it an access token.
        raise CrawlerError("the remote browser could not be reached: check CRAWLER_CDP_URL") from None
    async with connection, contextlib.aclosing(DevTools(_WebSocket(connection))) as devtools:
        yield devtools


async def _websocket_address(url: httpx.URL) -> str:
    """Ask the browser where it takes commands."""
    url = url.copy_with(path=url.path.rstrip("/") + "/json/version")
    async with httpx.AsyncClient(trust_env=False) as client:
        reply = await client.get(url)
        if reply.status_code == 500 and url.scheme == "http":
            # Chromium answers only to an IP address or to localhost, so not to its name in a container.
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(url.host, url.port, type=socket.SOCK_STREAM)
            reply = await client.get(url.copy_with(host=found[0][4][0]))
    return str(reply.json()["webSocketDebuggerUrl"])
