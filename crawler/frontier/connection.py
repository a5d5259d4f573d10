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
from redis.exceptions import AuthenticationError, NoScriptError, OutOfMemoryError, RedisError, ResponseError

from crawler.errors import CrawlerError, UsageError
from crawler.frontier import keys
from crawler.frontier.errors import (
    ASYNC_PARSER,
    BLOCKING_PARSER,
    OUTAGE,
    ScriptError,
    Unavailable,
    script_errors,
)
from crawler.frontier.scripts import bundle
from crawler.frontier.scripts.arguments import Argument

__all__ = ["OUTAGE", "Connection", "RedisClient", "ScriptError"]

_REPLY_SECONDS = 30
_COMMANDS_AT_ONCE = 16
log = logging.getLogger("crawler")


async def _evaluate(
    call: Callable[..., Awaitable[Any]], script: bundle.Script, fields: dict[str, Any]
) -> Any:
    arguments = script.encode(fields)
    with script_errors(script):
        try:
            return script.decode(await call("EVALSHA", script.sha, 0, *arguments))
        except NoScriptError:
            return script.decode(await call("EVAL", script.source, 0, *arguments))


async def _in_time(reply: Awaitable[Any]) -> Any:
    """Stands in for `socket_timeout`, whose `asyncio.wait_for` can swallow a cancellation on Python 3.11."""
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
        return await _in_time(self._execute_in_turn(arguments, options))

    async def _execute_in_turn(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        async with self._sockets:
            return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]


class RedisClient:
    """One Redis server. `redis` is a pooled client for calls that need no memory of earlier ones."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._settings: dict[str, Any] = {"socket_connect_timeout": 5}
        if not url.startswith("unix://"):
            self._settings["socket_keepalive"] = True
        if url.startswith("rediss://"):
            self._settings["ssl_check_hostname"] = True
        try:
            self.redis: Any = _PooledRedis.from_url(url, parser_class=ASYNC_PARSER, **self._settings)
        except ValueError:
            raise UsageError(
                f"{self} is not a Redis URL: use redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH, "
                "and percent-encode any password"
            ) from None

    def __str__(self) -> str:
        """The URL without its password."""
        return re.sub(r"(?<=://).*@|(?<=password=)[^&]*", "", self.url)

    @cached_property
    def blocking(self) -> Any:
        """A client for threads."""
        return redis.Redis.from_url(
            self.url, parser_class=BLOCKING_PARSER, socket_timeout=_REPLY_SECONDS, **self._settings
        )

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

    async def run(self, script: str, /, **fields: Any) -> Any:
        """Run lua/SCRIPT.lua with the Arguments of its header. Gives its Results as attributes."""
        return await _evaluate(self.redis.execute_command, bundle.load(script), fields)

    def run_blocking(self, script: str, /, **fields: Any) -> Any:
        loaded = bundle.load(script)
        arguments = loaded.encode(fields)
        with script_errors(loaded):
            try:
                return loaded.decode(self.blocking.evalsha(loaded.sha, 0, *arguments))
            except NoScriptError:
                return loaded.decode(self.blocking.eval(loaded.source, 0, *arguments))

    async def run_id(self) -> str:
        """Differs after each restart of the server."""
        return str((await self.redis.info("server"))["run_id"])

    async def hello(self) -> None:
        """Call after connecting, so that a restart of Redis is noticed.

        After a restart it also has Redis rewrite its append-only file, which drops a torn transaction
        (crawler/local/repair-redis says why). That script is the real repair, but it must run on Redis's
        machine before the start, which a managed or packaged Redis does not allow.
        """
        if (await self.run("hello", run_id=await self.run_id())).restarted:
            with contextlib.suppress(ResponseError):  # one is under way, or the host does not allow it
                if (await self.redis.info("persistence"))["aof_enabled"]:
                    await self.redis.bgrewriteaof()

    async def channel(self) -> "Connection":
        connection = self.redis.connection_pool.make_connection()
        await _in_time(connection.connect())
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
        return await _in_time(self._send(hiredis.pack_command(arguments)))  # type: ignore[arg-type]

    async def _send(self, command: bytes) -> Any:
        await self._connection.send_packed_command([command], check_health=False)
        return await self._connection.read_response()

    async def run(self, script: str, /, *, even_if_full: bool = False, **fields: Any) -> Any:
        return await _evaluate(self.call, bundle.load(script, even_if_full=even_if_full), fields)

    async def aclose(self) -> None:
        await self._connection.disconnect(nowait=True)
