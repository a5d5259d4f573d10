"""Finding the primary through Sentinels, and leaving it as soon as they name another.

redis-py's own Sentinel client asks only when it connects. But a replaced primary takes writes for some
seconds more, and workers that stayed on it would be given each domain's token a second time.
"""

import asyncio
import math
import threading
import time
from typing import Any

import redis

Address = tuple[str, int]

OVERLAP_MS = 2000
"""How long after a failover some worker may still be claiming from the old primary."""
_TRUST_SECONDS = 0.5
_REPLY_SECONDS = 1


class Sentinels:
    """The Sentinels that watch the primary called `name`. `settings` are redis-py's, for reaching them."""

    def __init__(self, addresses: list[Address], name: str, settings: dict[str, Any]) -> None:
        self._name = name
        timeouts: dict[str, Any] = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _REPLY_SECONDS)
        self._clients = {
            (host, port): redis.Redis(host, port, **timeouts, **settings) for host, port in addresses
        }
        self._order = list(self._clients)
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
                self._answer = self._ask()
                self._answered_at = time.monotonic()

    def _ask(self) -> Address | str:
        """The word of the first Sentinel that is in touch with a majority. Any other may be out of date."""
        faults = []
        for sentinel in self._order:
            command: Any = self._clients[sentinel].execute_command
            try:
                command("SENTINEL", "CKQUORUM", self._name)
                host, port = command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)
            except redis.AuthenticationError:
                faults.append(f"port {sentinel[1]} of {sentinel[0]} wants another sentinel_password")
            except (redis.RedisError, OSError) as error:
                faults.append(str(error).rstrip("."))
            else:
                self._order.sort(key=lambda other: other != sentinel)
                return host.decode(), int(port)
        return f"no Sentinel names a primary for {self._name}: {'; '.join(dict.fromkeys(faults))}"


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

    return FollowingBlockingConnection
