"""Connections to Redis, and running scripts over them."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Awaitable, Callable
from functools import cache, cached_property
from typing import Any, Self

import hiredis
import redis
import redis.asyncio
from redis.exceptions import AuthenticationError, NoScriptError, OutOfMemoryError, RedisError, ResponseError

from crawler.errors import CrawlerError, UsageError
from crawler.frontier import keys, scripts

OUTAGE = (redis.ConnectionError, redis.TimeoutError, OutOfMemoryError, OSError)
"""What a call raises when Redis is down, loading, full or cannot write. All of these can pass."""
OUTAGE_CODES = ("OOM", "LOADING", "READONLY", "MISCONF", "BUSY", "MASTERDOWN", "NOREPLICAS")
"""The first words of the error replies that mean an outage."""

Argument = str | bytes | int | float
log = logging.getLogger("crawler")


class Unavailable(redis.ConnectionError):
    """Redis answers, but cannot work or write for now. The connection is dropped, in case of a failover."""


def _translating(parser: Any) -> Any:
    """A reply parser that raises one of OUTAGE for each of OUTAGE_CODES."""

    class Parser(parser):  # type: ignore[misc]
        @classmethod
        def parse_error(cls, response: str) -> Any:
            error = super().parse_error(response)
            if response.partition(" ")[0] in OUTAGE_CODES and not isinstance(error, OUTAGE):
                return Unavailable(response)
            return error

    return Parser


_ASYNC_PARSER = _translating(redis.asyncio.connection.DefaultParser)
_BLOCKING_PARSER = _translating(redis.connection.DefaultParser)


async def _evaluate(call: Callable[..., Awaitable[Any]], script: scripts.Script, *arguments: Argument) -> Any:
    try:
        return await call("EVALSHA", script.sha, 0, *arguments)
    except NoScriptError:
        return await call("EVAL", script.source, 0, *arguments)


@cache
def _cancellable(base: Any) -> Any:
    """redis-py sends inside `asyncio.wait_for`, which on Python 3.11 often swallows a cancellation.

    The task would then run on, and whoever had cancelled it would wait for ever.
    """

    async def send_packed_command(self: Any, command: Any, check_health: bool = True) -> None:
        if not self.is_connected:
            await self.connect()
        seconds, self.socket_timeout = self.socket_timeout, None
        try:
            async with asyncio.timeout(seconds):
                await base.send_packed_command(self, command, check_health)
        finally:
            self.socket_timeout = seconds

    return type(base.__name__, (base,), {"send_packed_command": send_packed_command})


class RedisClient:
    """One Redis server. `redis` is a pooled client for calls that need no memory of earlier ones."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._settings: dict[str, Any] = {"socket_connect_timeout": 5, "socket_timeout": 30}
        if url.startswith("rediss://"):
            self._settings["ssl_check_hostname"] = True
        try:
            self.redis: Any = redis.asyncio.Redis.from_url(url, parser_class=_ASYNC_PARSER, **self._settings)
        except ValueError:
            raise UsageError(
                f"{self} is not a Redis URL: use redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH, "
                "and percent-encode any password"
            ) from None
        pool = self.redis.connection_pool
        pool.connection_class = _cancellable(pool.connection_class)

    def __str__(self) -> str:
        """The URL without its password."""
        return re.sub(r"(?<=://).*@|(?<=password=)[^&]*", "", self.url)

    @cached_property
    def blocking(self) -> Any:
        """A client for threads."""
        return redis.Redis.from_url(self.url, parser_class=_BLOCKING_PARSER, **self._settings)

    async def __aenter__(self) -> Self:
        try:
            await self._check()
        except BaseException as error:
            await self.aclose()
            if isinstance(error, RedisError | OSError):
                raise self.explain(error) from None
            raise
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self.aclose()
        if isinstance(error, RedisError):
            raise self.explain(error) from error

    async def aclose(self) -> None:
        await self.redis.aclose()
        if "blocking" in self.__dict__:
            self.blocking.close()

    def explain(self, error: BaseException) -> CrawlerError:
        """A Redis error as one line with a remedy."""
        if isinstance(error, AuthenticationError):
            return CrawlerError(f"Redis at {self} refused the login: give it as redis://:PASSWORD@HOST:PORT")
        if isinstance(error, OutOfMemoryError):
            return CrawlerError(f"Redis at {self} is full: raise its maxmemory, or delete a finished crawl")
        if isinstance(error, ResponseError | Unavailable):
            return CrawlerError(f"Redis at {self} refused a command: {error}")
        return CrawlerError(
            f"cannot reach Redis at {self} ({str(error).rstrip('.')}): start it, or name another with "
            "`redis` or CRAWLER_REDIS_URL"
        )

    async def _check(self) -> None:
        while (info := await self.redis.info()).get("loading"):
            await asyncio.sleep(0.05)
        if int(str(info["redis_version"]).partition(".")[0]) < 7:
            raise CrawlerError(f"Redis at {self} is version {info['redis_version']}: 7 or later is needed")
        if info["maxmemory_policy"] != "noeviction":
            raise CrawlerError(
                f"Redis at {self} may evict keys, which would lose pages: "
                "run CONFIG SET maxmemory-policy noeviction"
            )
        self.durable = bool(info["aof_enabled"])
        stored = await self.redis.get(keys.FORMAT)
        if stored is not None and int(stored) != keys.FORMAT_VERSION:
            raise CrawlerError(
                f"Redis at {self} holds crawls in format {int(stored)}, and this release reads format "
                f"{keys.FORMAT_VERSION}: upgrade Tiptoe"
            )

    def warn_if_volatile(self) -> None:
        if not self.durable:
            log.warning("Redis at %s has its append-only file off: if it crashes, crawls are set back", self)

    async def run(self, name: str, *arguments: Argument) -> Any:
        return await _evaluate(self.redis.execute_command, scripts.load(name), *arguments)

    def run_blocking(self, name: str, *arguments: Argument) -> Any:
        script = scripts.load(name)
        try:
            return self.blocking.evalsha(script.sha, 0, *arguments)
        except NoScriptError:
            return self.blocking.eval(script.source, 0, *arguments)

    async def run_id(self) -> str:
        """Differs after each restart of the server."""
        return str((await self.redis.info("server"))["run_id"])

    async def hello(self) -> None:
        """Call after connecting, so that a restart of Redis is noticed.

        Redis 7.0 skips a transaction that a crash tore, yet leaves its first half in the append-only
        file, and applies that half at the start after this one. A rewrite drops it.
        """
        if await self.run("hello", await self.run_id()):
            with contextlib.suppress(ResponseError):  # one is under way, or the host does not allow it
                if (await self.redis.info("persistence"))["aof_enabled"]:
                    await self.redis.bgrewriteaof()

    async def channel(self) -> "Connection":
        connection = self.redis.connection_pool.make_connection()
        await connection.connect()
        return Connection(connection)


class Connection:
    """One connection, used by one task, that never reconnects by itself.

    Redis may come back from a restart with less than it had acknowledged. Whoever remembers what
    Redis holds must therefore hear of every break, and a pooled client hides those between calls.
    """

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def call(self, *arguments: Argument) -> Any:
        if not self._connection.is_connected:
            raise redis.ConnectionError("the connection was lost")
        command = hiredis.pack_command(arguments)  # type: ignore[arg-type]
        await self._connection.send_packed_command([command], check_health=False)
        return await self._connection.read_response()

    async def run(self, name: str, *arguments: Argument, even_if_full: bool = False) -> Any:
        return await _evaluate(self.call, scripts.load(name, even_if_full=even_if_full), *arguments)

    async def aclose(self) -> None:
        await self._connection.disconnect(nowait=True)
