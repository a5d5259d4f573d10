"""Finding the primary through Sentinels, and leaving it as soon as they name another.

redis-py's own Sentinel client believes the first Sentinel that answers, and asks only when it connects. But a
replaced primary takes writes for some seconds more, and a Sentinel that was cut off still names it. Workers
there would be given each domain's token a second time, and a sink would meet a checkpoint that it has undone.

So the primary is the one that most of the Sentinels have lately named. Any two majorities share a Sentinel,
so once one process has moved to the new primary, no other can be sent to the old one.
"""

import asyncio
import math
import queue
import threading
import time
from collections import Counter
from typing import Any

import redis

Address = tuple[str, int]

_TRUST_SECONDS = 0.5
_WATCH_SECONDS = 0.25
_REPLY_SECONDS = 1
OVERLAP_MS = 2000
"""How long after a failover a worker may still use the old primary's leases: over the sum of those three."""


class Sentinels:
    """The Sentinels that watch the primary called `name`. `settings` are redis-py's, for reaching them."""

    def __init__(self, addresses: list[Address], name: str, settings: dict[str, Any]) -> None:
        self._name = name
        timeouts: dict[str, Any] = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _REPLY_SECONDS)
        self._clients = {
            (host, port): redis.Redis(host, port, **timeouts, **settings) for host, port in addresses
        }
        self._lock = threading.Lock()
        self._answer: Address | str = ""  # or why there is none
        self._answered_at = -math.inf

    async def primary(self) -> Address:
        if not self._is_fresh():
            await asyncio.to_thread(self._refresh)
        return self._last_answer()

    def primary_blocking(self) -> Address:
        self._refresh()
        return self._last_answer()

    def _is_fresh(self) -> bool:
        return time.monotonic() - self._answered_at < _TRUST_SECONDS

    def _last_answer(self) -> Address:
        answer = self._answer
        if isinstance(answer, str):
            raise redis.ConnectionError(answer)
        return answer

    def _refresh(self) -> None:
        with self._lock:
            if not self._is_fresh():
                asked_at = time.monotonic()
                self._answer = self._ask_all()
                self._answered_at = time.monotonic() if isinstance(self._answer, str) else asked_at

    def _ask_all(self) -> Address | str:
        """The address that most of them name. They are asked at once, so a silent one holds nothing up."""
        answers: queue.SimpleQueue[Address | str] = queue.SimpleQueue()
        for sentinel in self._clients:
            threading.Thread(
                target=lambda one: answers.put(self._ask(one)), args=[sentinel], daemon=True
            ).start()
        votes, faults = Counter[Address](), set()
        for _ in self._clients:
            answer = answers.get()
            if isinstance(answer, str):
                faults.add(answer)
                continue
            votes[answer] += 1
            if votes[answer] > len(self._clients) / 2:
                return answer
        if len(votes) > 1:
            faults.add("a failover is under way")
        return f"no majority of the Sentinels names a primary for {self._name}: {'; '.join(sorted(faults))}"

    def _ask(self, sentinel: Address) -> Address | str:
        """One Sentinel's answer. It must be in touch with the rest, which the URL may not all list."""
        command: Any = self._clients[sentinel].execute_command
        try:
            command("SENTINEL", "CKQUORUM", self._name)
            host, port = command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)
            return host.decode(), int(port)
        except redis.AuthenticationError:
            return f"port {sentinel[1]} of {sentinel[0]} wants another sentinel_password"
        except Exception as error:  # whatever it is, the asker is waiting for an answer
            return str(error).rstrip(".")


def check_is_primary(connection: Any, primary: Address) -> None:
    if primary != (connection.host, connection.port):
        raise redis.ConnectionError(f"the primary is now at port {primary[1]} of {primary[0]}")


def following(connection_class: Any, sentinels: Sentinels) -> Any:
    """A class of asyncio connections that move to the primary. A pool calls `connect` before each use."""

    class FollowingConnection(connection_class):  # type: ignore[misc]
        host: str
        port: int

        async def connect(self) -> None:
            if (primary := await sentinels.primary()) != (self.host, self.port):
                await self.disconnect(nowait=True)
                self.host, self.port = primary
            await super().connect()

        async def read_response(self, *arguments: Any, **options: Any) -> Any:
            """Wait for a reply only while this is the primary: one that hangs is replaced."""
            try:
                async with asyncio.timeout(None) as deadline:
                    watcher = asyncio.create_task(self._expire_once_replaced(deadline))
                    try:
                        return await super().read_response(*arguments, **options)
                    finally:
                        watcher.cancel()
            except TimeoutError:
                raise watcher.result() from None

        async def _expire_once_replaced(self, deadline: asyncio.Timeout) -> redis.ConnectionError:
            try:
                while True:
                    await asyncio.sleep(_WATCH_SECONDS)
                    check_is_primary(self, await sentinels.primary())
            except redis.ConnectionError as error:
                deadline.reschedule(0)
                return error

    return FollowingConnection


def following_blocking(connection_class: Any, sentinels: Sentinels) -> Any:
    """`following`, for threads."""

    class FollowingBlockingConnection(connection_class):  # type: ignore[misc]
        host: str
        port: int

        def connect(self) -> None:
            if (primary := sentinels.primary_blocking()) != (self.host, self.port):
                self.disconnect()
                self.host, self.port = primary
            super().connect()

        def read_response(self, *arguments: Any, **options: Any) -> Any:
            give_up_at = time.monotonic() + self.socket_timeout
            while not self.can_read(_WATCH_SECONDS):
                check_is_primary(self, sentinels.primary_blocking())
                if time.monotonic() > give_up_at:
                    raise redis.TimeoutError(f"no reply in {self.socket_timeout} s")
            return super().read_response(*arguments, **options)

    return FollowingBlockingConnection
