"""The names and lifetimes of transient crawls, which have no folder and live as long as their caller."""

import contextlib
import secrets
from collections.abc import Collection

from crawler.errors import NoSuchCrawl
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient

_PREFIX = "once-"


def transient_name(caller_id: str = "") -> str:
    return _PREFIX + caller_id + secrets.token_hex(8)


def keep_blocking(server: RedisClient, names: Collection[str]) -> None:
    """Tell housekeeping that someone still waits for those of these crawls that are transient."""
    if transient := [name for name in tuple(names) if name.startswith(_PREFIX)]:
        seconds, _ = server.blocking.time()
        server.blocking.zadd(keys.TRANSIENT, dict.fromkeys(transient, seconds * 1000), xx=True)


async def delete_all_of(server: RedisClient, caller_id: str) -> None:
    """Delete the crawls of a caller that has gone, and so free the domains that they hold."""
    async for name, _ in server.redis.zscan_iter(keys.TRANSIENT, f"{_PREFIX}{caller_id}*", 1000):
        await delete_if_there(server, name.decode())


async def delete_if_there(server: RedisClient, name: str) -> None:
    with contextlib.suppress(NoSuchCrawl):
        await Admin(server).delete(name, force=True)
