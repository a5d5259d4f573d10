"""Serving the application on a socket."""

import asyncio
import contextlib
import socket
from collections.abc import Generator

import uvicorn

from crawler.api.app import create_app
from crawler.api.service import Service
from crawler.errors import CrawlerError
from crawler.urls.parts import is_loopback

_GRACE_SECONDS = 5


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None]:
        """The command has its own handlers, since workers and the sink must stop too."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise CrawlerError(f"cannot listen on {host}:{port}: {reason}; change --host or --port") from None


def url_of(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def on_loopback(listener: socket.socket) -> bool:
    return is_loopback(listener.getsockname()[0])


async def serve(service: Service, listener: socket.socket, stop: asyncio.Event) -> None:
    """Answer requests until `stop` is set, and then give those under way a few seconds."""
    config = uvicorn.Config(
        create_app(service, on_loopback=on_loopback(listener), stop=stop),
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    waiting = asyncio.create_task(stop.wait())
    waiting.add_done_callback(lambda _: setattr(server, "should_exit", True))
    try:
        await server.serve([listener])
    finally:
        waiting.cancel()
