"""Connections to Redis, and running scripts over them."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, Self

import hiredis
import redis
import redis.asyncio
from redis.exceptions import (
    AuthenticationError,
    NoPermissionError,
    NoScriptError,
    OutOfMemoryError,
    RedisError,
    ResponseError,
)

from crawler.errors import CrawlerError
from crawler.frontier import keys, redis_url, requirements
from crawler.frontier.errors import OUTAGE, ScriptError, Unavailable, script_errors
from crawler.frontier.scripts import bundle
from crawler.frontier.scripts.arguments import Argument
from crawler.frontier.sentinel import OVERLAP_MS, Sentinels, check_is_primary
from crawler.frontier.upgrade import upgrade

__all__ = ["OUTAGE", "Connection", "RedisClient", "ScriptError"]

_REPLY_SECONDS = 30
_COMMANDS_AT_ONCE = 16
_LOADING_POLL_SECONDS = 0.05
log = logging.getLogger("crawler")


async def _evaluate(
    call: Callable[..., Awaitable[Any]], script: bundle.Script, fields: dict[str, Any]
) -> Any:
    """Run a script by its digest, or by its source if Redis does not have it yet."""
    arguments = script.encode(fields)
    with script_errors(script):
        try:
            return script.decode(await call("EVALSHA", script.sha, 0, *arguments))
        except NoScriptError:
            return script.decode(await call("EVAL", script.source, 0, *arguments))


async def _with_time_limit(reply: Awaitable[Any]) -> Any:
    """Wait for a reply, up to a limit.

    redis-py's `socket_timeout` uses `asyncio.wait_for`, which can swallow a cancellation on Python 3.11.
    """
    try:
        async with asyncio.timeout(_REPLY_SECONDS):
            return await reply
    except TimeoutError:
        raise redis.TimeoutError(f"no reply in {_REPLY_SECONDS} s") from None


class _PooledRedis(redis.asyncio.Redis):
    """Runs a few commands at once, since each needs a socket of its own. None of them may block."""

    @cached_property
    def _sockets(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(_COMMANDS_AT_ONCE)

    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        return await _with_time_limit(self._execute_in_turn(arguments, options))

    async def _execute_in_turn(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        async with self._sockets:
            execute: Any = super().execute_command
            try:
                return await execute(*arguments, **options)
            except Unavailable as error:
                if not str(error).startswith("READONLY"):
                    raise
            # The command did not run. After a failover, only a new connection reaches the new primary.
            await self.connection_pool.disconnect(inuse_connections=False)
            return await execute(*arguments, **options)


class RedisClient:
    """One Redis server. `redis` is a pooled client for calls that need no memory of earlier ones."""

    sentinels: Sentinels | None = None

    def __init__(self, url: str) -> None:
        self.url = url
        self.redis: Any = _PooledRedis.from_pool(redis_url.async_pool(url))
        self.sentinels = redis_url.sentinels_of(url)
        self._is_durable = True

    def __str__(self) -> str:
        return redis_url.without_passwords(self.url)

    @cached_property
    def blocking(self) -> Any:
        """A client for threads."""
        return redis.Redis.from_pool(redis_url.blocking_pool(self.url, _REPLY_SECONDS))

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
        if isinstance(error, NoPermissionError):
            return CrawlerError(f"the user of Redis at {self} lacks a permission: {error}")
        if isinstance(error, ResponseError | Unavailable):
            return CrawlerError(f"Redis at {self} refused a command: {error}")
        return CrawlerError(
            f"cannot reach Redis at {self} ({str(error).rstrip('.')}): start it, or name another with "
            "`redis` or CRAWLER_REDIS_URL"
        )

    async def _check(self) -> None:
        """Refuse a server or a user that cannot run a crawl, and raise the stored format if it is older."""
        while (info := await self.redis.info()).get("loading"):
            await asyncio.sleep(_LOADING_POLL_SECONDS)
        requirements.check_server(info, str(self))
        self._is_durable = bool(info.get("aof_enabled", True))
        await requirements.check_user(self.run, str(self))  # as any script does, it refuses a later format
        if await self.redis.get(keys.FORMAT) != b"%d" % keys.FORMAT_VERSION:
            await upgrade(self.run, str(self))

    def warn_if_volatile(self) -> None:
        if not self._is_durable:
            log.warning("Redis at %s has its append-only file off: if it crashes, crawls are set back", self)

    async def run(self, script: str, /, **fields: Any) -> Any:
        """Run lua/SCRIPT.lua with the Arguments of its header. Gives its Results as attributes."""
        return await _evaluate(self.redis.execute_command, bundle.load(script), fields)

    def run_blocking(self, script: str, /, **fields: Any) -> Any:
        """`run`, for threads."""
        loaded = bundle.load(script)
        arguments = loaded.encode(fields)
        with script_errors(loaded):
            try:
                return loaded.decode(self.blocking.evalsha(loaded.sha, 0, *arguments))
            except NoScriptError:
                return loaded.decode(self.blocking.eval(loaded.source, 0, *arguments))

    async def history_id(self, connection: "Connection") -> str:
        """An id that changes at each restart and failover, even one back to a server that never stopped."""
        info = await connection.call("INFO", "server", "replication")
        return " ".join(re.findall(r"^(?:run_id|master_replid):(\w+)", info.decode(), re.MULTILINE))

    async def hello(self, connection: "Connection | None" = None, *, repair_log: bool = True) -> None:
        """Call with each new connection, so that a restart or a failover of Redis is noticed.

        After one it also has Redis rewrite its append-only file, which drops a torn transaction
        (crawler/local/repair-redis says why). That script is the real repair, but it must run on Redis's
        machine before the start, which a managed or packaged Redis does not allow.
        """
        async with contextlib.AsyncExitStack() as stack:
            if connection is None:  # not pooled ones, which may be on different servers
                connection = await stack.enter_async_context(contextlib.aclosing(await self.channel()))
            await upgrade(connection.run, str(self))  # Redis may have come back empty, or from a backup
            history_id = await self.history_id(connection)
            overlap_ms = OVERLAP_MS if self.sentinels else 0
            greeting = await connection.run("hello", history_id=history_id, overlap_ms=overlap_ms)
        if greeting.restarted and repair_log:
            with contextlib.suppress(ResponseError):  # one is under way, or the host does not allow it
                if (await self.redis.info("persistence")).get("aof_enabled"):
                    await self.redis.bgrewriteaof()

    async def channel(self) -> "Connection":
        """Open a connection outside the pool. The caller closes it."""
        connection = self.redis.connection_pool.make_connection()
        await _with_time_limit(connection.connect())
        return Connection(connection, self.sentinels)


class Connection:
    """One connection, used by one task, that never reconnects by itself.

    Redis may come back from a restart with less than it had acknowledged. Whoever remembers what
    Redis holds must therefore hear of every break, and a pooled client hides those between calls.
    """

    def __init__(self, connection: Any, sentinels: Sentinels | None = None) -> None:
        self._connection, self._sentinels = connection, sentinels

    async def call(self, *arguments: Argument) -> Any:
        """Send one command, and give its reply as it came."""
        if not self._connection.is_connected:
            raise redis.ConnectionError("the connection was lost")
        if self._sentinels:
            await self._leave_unless_primary(self._sentinels)
        command = hiredis.pack_command(arguments)  # type: ignore[arg-type]
        return await _with_time_limit(self._send(command))

    async def _leave_unless_primary(self, sentinels: Sentinels) -> None:
        try:
            check_is_primary(self._connection, await sentinels.primary())
        except redis.ConnectionError:
            await self.aclose()
            raise

    async def _send(self, command: bytes) -> Any:
        await self._connection.send_packed_command([command], check_health=False)
        return await self._connection.read_response()

    async def run(self, script: str, /, *, even_if_full: bool = False, **fields: Any) -> Any:
        """As `RedisClient.run`. With `even_if_full`, Redis runs the script at its maxmemory too."""
        return await _evaluate(self.call, bundle.load(script, even_if_full=even_if_full), fields)

    async def aclose(self) -> None:
        await self._connection.disconnect(nowait=True)
