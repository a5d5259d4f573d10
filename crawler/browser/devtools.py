"""The Chrome DevTools protocol: commands, their replies, and events."""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from crawler.errors import CrawlerError

CRASHED = "the browser crashed on this page"
Listener = Callable[[str, dict[str, Any]], None]
"""It is given an event's name and parameters."""


class CommandFailed(CrawlerError):
    """The browser answered a command with an error."""


class Wire(Protocol):
    """Carries whole messages. Both methods raise EOFError or OSError once the other end has gone."""

    def send(self, message: str) -> Awaitable[None]: ...

    def receive(self) -> Awaitable[str]: ...


class DevTools:
    """One connection to a browser. A *session* is the part of it that talks to one tab."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._ids = itertools.count(1)
        self._replies: dict[int, tuple[str, asyncio.Future[dict[str, Any]]]] = {}
        self._listeners: dict[str, Listener] = {"": lambda *_: None}  # the browser's own session has no name
        self._reading = asyncio.create_task(self._read())

    def is_open(self, session: str = "") -> bool:
        return session in self._listeners

    def listen(self, session: str, listener: Listener) -> None:
        self._listeners[session] = listener

    async def send(self, method: str, session: str = "", /, **parameters: Any) -> dict[str, Any]:
        """Run a command and return its result."""
        if not self.is_open(session):
            raise CrawlerError(CRASHED)
        number, reply = next(self._ids), asyncio.get_running_loop().create_future()
        command = {"id": number, "method": method, "params": parameters}
        if session:
            command["sessionId"] = session
        self._replies[number] = session, reply
        try:
            await self._wire.send(json.dumps(command))
            message = await reply
        except (EOFError, OSError):
            raise CrawlerError(CRASHED) from None
        finally:
            del self._replies[number]
        if "error" in message:
            raise CommandFailed(message["error"]["message"])
        if "result" not in message:
            raise CrawlerError(CRASHED)
        result: dict[str, Any] = message["result"]
        return result

    def end_session(self, session: str) -> None:
        """Fail the session's commands, and tell its listener with an event named `ended`."""
        for owner, reply in self._replies.values():
            if owner == session and not reply.done():
                reply.set_result({})
        if listener := self._listeners.pop(session, None):
            listener("ended", {})

    async def aclose(self) -> None:
        self._reading.cancel()
        await asyncio.gather(self._reading, return_exceptions=True)

    async def _read(self) -> None:
        try:
            while True:
                # Not orjson, which refuses the half of a surrogate pair that a page can put in an event.
                self._dispatch(json.loads(await self._wire.receive()))
        except (EOFError, OSError):
            pass
        finally:
            for session in list(self._listeners):
                self.end_session(session)

    def _dispatch(self, message: dict[str, Any]) -> None:
        session = message.get("sessionId", "")
        if "id" in message:
            _, reply = self._replies.get(message["id"], ("", None))
            if reply and not reply.done():
                reply.set_result(message)
        elif message["method"] == "Target.detachedFromTarget":
            self.end_session(message["params"]["sessionId"])
        elif message["method"] == "Inspector.targetCrashed":
            self.end_session(session)
        elif listener := self._listeners.get(session):
            listener(message["method"], message.get("params", {}))
