"""Tells an outage of Redis, which passes, from a fault, which does not."""

import contextlib
from collections.abc import Iterator
from typing import Any

import redis
import redis.asyncio

from crawler.errors import CrawlerError, NoSuchCrawl
from crawler.frontier import keys
from crawler.frontier.scripts.bundle import Script
from crawler.frontier.scripts.generated import OUTAGE_CODES

OUTAGE = (redis.ConnectionError, redis.TimeoutError, redis.OutOfMemoryError, OSError)
"""What a call raises when Redis is down, loading, full or cannot write. All of these can pass."""


class Unavailable(redis.ConnectionError):
    """Redis answers, but cannot work or write for now. The connection is dropped, in case of a failover."""


class ScriptError(CrawlerError):
    """A script met an error that is not an outage. If it was changing a crawl, that crawl has failed."""


class Outdated(CrawlerError):
    """A later release has raised the format of what Redis holds, so this process must stop."""


def no_such_crawl(name: str) -> NoSuchCrawl:
    return NoSuchCrawl(f"there is no crawl named {name}: `crawler status` lists the crawls")


def _translating(parser: Any) -> Any:
    """A reply parser that gives one of OUTAGE for each of OUTAGE_CODES."""

    class Parser(parser):  # type: ignore[misc]
        @classmethod
        def parse_error(cls, response: str) -> Any:
            error = super().parse_error(response)
            if response.partition(" ")[0] in OUTAGE_CODES and not isinstance(error, OUTAGE):
                return Unavailable(response)
            return error

    return Parser


def _noticing_silence(parser: Any) -> Any:
    """A reply parser that raises when TCP has given up.

    redis-py takes that for "no message yet", so a subscriber would ask again and again without ever yielding.
    """

    class SilenceParser(parser):  # type: ignore[misc]
        async def read_from_socket(self) -> Any:
            try:
                return await super().read_from_socket()
            except TimeoutError:
                raise redis.ConnectionError("its host has stopped answering") from None

    return SilenceParser


ASYNC_PARSER = _noticing_silence(_translating(redis.asyncio.connection.DefaultParser))
BLOCKING_PARSER = _translating(redis.connection.DefaultParser)


@contextlib.contextmanager
def script_errors(script: Script) -> Iterator[None]:
    """Turns the error replies of lua/lib/faults.lua, and of Lua's compiler, into exceptions."""
    try:
        yield
    except redis.ResponseError as error:
        code, _, message = str(error).partition(" ")
        if code == "NOCRAWL":
            raise no_such_crawl(message) from None
        if code == "OUTDATED":
            raise Outdated(
                f"Redis holds crawls in format {message}, and this release reads format "
                f"{keys.FORMAT_VERSION}: upgrade Tiptoe"
            ) from None
        if code == "FAULT":
            raise ScriptError(message) from None
        if "user_script:" in message and not isinstance(error, OUTAGE):
            raise ScriptError(script.locate(str(error))) from None
        raise
