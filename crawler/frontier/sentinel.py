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
from dataclasses import dataclass
from typing import Any

import redis

Address = tuple[str, int]

_TRUST_SECONDS = 0.5
"""How long the result of a vote is used before the Sentinels are asked again."""
_VOTE_SECONDS = 1
"""How long a vote may take. In a slower one, the first Sentinels to answer may have changed their minds."""
_WATCH_SECONDS = 0.25
"""How often a call that waits for its reply checks that its server is still the primary."""
OVERLAP_MS = 2000
"""How long after a failover a worker may still use the old primary's leases: over the sum of those three."""


@dataclass(frozen=True)
class _Vote:
    """What came of asking the Sentinels: a primary, or the failure that says why there is none."""

    at: float
    primary: Address | None = None
    failure: str = ""

    def is_fresh(self) -> bool:
        return time.monotonic() - self.at < _TRUST_SECONDS

    def winner(self) -> Address:
        if self.primary is None:
            raise redis.ConnectionError(self.failure)
        return self.primary


class Sentinels:
    """The Sentinels that watch the primary called `name`. `settings` are redis-py's, for reaching them."""

    def __init__(self, addresses: list[Address], name: str, settings: dict[str, Any]) -> None:
        self._name = name
        settings = settings | {"socket_timeout": _VOTE_SECONDS, "socket_connect_timeout": _VOTE_SECONDS}
        self._clients = {(host, port): redis.Redis(host, port, **settings) for host, port in addresses}
        self._lock = threading.Lock()
        self._last_vote = _Vote(at=-math.inf)

    async def primary(self) -> Address:
        """The primary's address. Raises ConnectionError while no majority names one."""
        if not self._last_vote.is_fresh():
            await asyncio.to_thread(self._refresh)
        return self._last_vote.winner()

    def primary_blocking(self) -> Address:
        """`primary`, for threads."""
        self._refresh()
        return self._last_vote.winner()

    def _refresh(self) -> None:
        with self._lock:
            if self._last_vote.is_fresh():
                return
            try:
                self._last_vote = self._vote_in_time()
            except redis.ConnectionError as error:
                self._last_vote = _Vote(at=time.monotonic(), failure=str(error))

    def _vote_in_time(self) -> _Vote:
        for _ in range(2):  # the first may be slow only because it has to connect
            asked_at = time.monotonic()
            primary = self._ask_all()
            if time.monotonic() - asked_at <= _VOTE_SECONDS:
                return _Vote(at=asked_at, primary=primary)
        raise redis.ConnectionError(f"the Sentinels take over {_VOTE_SECONDS} s to name the primary")

    def _ask_all(self) -> Address:
        """The address that most of them name. They are asked at once, so a silent one holds nothing up."""
        answers: queue.SimpleQueue[Address | Exception] = queue.SimpleQueue()

        def ask(sentinel: Address) -> None:
            try:
                answers.put(self._ask(sentinel))
            except Exception as error:  # whatever it is, the loop below is waiting for an answer
                answers.put(error)

        for sentinel in self._clients:
            threading.Thread(target=ask, args=[sentinel], daemon=True).start()
        votes, failures = Counter[Address](), set()
        for _ in self._clients:
            answer = answers.get()
            if isinstance(answer, Exception):
                failures.add(str(answer).rstrip("."))
                continue
            votes[answer] += 1
            if votes[answer] > len(self._clients) / 2:
                return answer
        if len(votes) > 1:
            failures.add("a failover is under way")
        raise redis.ConnectionError(
            f"no majority of the Sentinels names a primary for {self._name}: {'; '.join(sorted(failures))}"
        )

    def _ask(self, sentinel: Address) -> Address:
        """One Sentinel's answer. It must be in touch with the rest, which the URL may not all list."""
        command: Any = self._clients[sentinel].execute_command
        try:
            command("SENTINEL", "CKQUORUM", self._name)
            host, port = command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)
        except redis.AuthenticationError:
            host, port = sentinel
            raise redis.ConnectionError(f"port {port} of {host} wants another sentinel_password") from None
        return host.decode(), int(port)


def check_is_primary(connection: Any, primary: Address) -> None:
    """Raise ConnectionError unless this connection of redis-py's goes to `primary`."""
    if primary != (connection.host, connection.port):
        raise redis.ConnectionError(f"the primary is now at port {primary[1]} of {primary[0]}")


def following_class(connection_class: Any, sentinels: Sentinels) -> Any:
    """A class of asyncio connections that follow the primary. A pool calls `connect` before each use."""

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


def blocking_following_class(connection_class: Any, sentinels: Sentinels) -> Any:
    """`following_class`, for threads."""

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
