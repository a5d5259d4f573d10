"""What Tiptoe needs of a Redis server and of its user. A process checks these as it starts."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from crawler.errors import CrawlerError
from crawler.frontier import keys

KEY_PREFIXES = (keys.PREFIX, "arq:")
"""arq's names for the keys of its jobs cannot be changed."""

# Each command with arguments that Redis accepts, in which K stands for a key.
_CALLS = """
    dbsize, del K, eval x 0, evalsha x 0, exec, exists K, expire K 1, get K, getrange K 0 0, hdel K x,
    hexists K x, hget K x, hgetall K, hincrby K x 1, hkeys K, hmget K x, hscan K 0, hset K x x, hsetnx K x x,
    hvals K, incrby K 1, info, llen K, lrange K 0 0, ltrim K 0 0, mget K, multi, pexpire K 1, psetex K 1 x,
    pttl K, rename K K, rpush K x, sadd K x, scard K, set K x, sismember K x, smembers K, smismember K x,
    srem K x, time, type K, unlink K, unwatch, watch K, xadd K * x x, xlen K, xread STREAMS K 0,
    xtrim K MINID 0, zadd K 0 x, zcard K, zcount K 0 0, zmscore K x, zrange K 0 0, zrangebyscore K 0 0,
    zrem K x, zremrangebyrank K 0 0, zremrangebyscore K 0 0, zrevrange K 0 0, zrevrangebyscore K 0 0,
    zscan K 0, zscore K x, zunionstore K 1 K
"""
_CALL_OF = {call.split()[0]: call.strip() for call in _CALLS.split(",")}

SMALLEST_ACL = [f"~{prefix}*" for prefix in KEY_PREFIXES] + [f"+{command}" for command in _CALL_OF]
log = logging.getLogger("crawler")


def check_server(info: Mapping[str, Any], server: str) -> None:
    """`info` is the reply to INFO, from which hosted services leave some fields out."""
    mode = info.get("redis_mode") or info.get("server_mode")  # the second is Valkey's name
    if mode == "sentinel":
        raise CrawlerError(f"{server} is a Sentinel: name it as redis+sentinel://HOST:PORT/NAME")
    if mode == "cluster" or info.get("cluster_enabled"):
        raise CrawlerError(
            f"Redis at {server} is in cluster mode, which is not supported: "
            "use one primary, with or without replicas"
        )
    version = str(info.get("redis_version", 7))
    if int(version.partition(".")[0]) < 7:
        raise CrawlerError(f"Redis at {server} is version {version}: 7 or later is needed")
    if "maxmemory_policy" not in info:
        log.warning(
            "Redis at %s does not tell its maxmemory-policy: unless that is noeviction, pages can be lost",
            server,
        )
    elif info["maxmemory_policy"] != "noeviction":
        raise CrawlerError(
            f"Redis at {server} may evict keys, which would lose pages: "
            "run CONFIG SET maxmemory-policy noeviction"
        )


async def check_user(run_script: Callable[..., Awaitable[Any]], server: str) -> None:
    """Refuse a user who lacks a permission. Redis would stop a script half-way, and does not undo one."""
    own, arqs = (
        {command: call.replace(" K", f" {prefix}x:x") for command, call in _CALL_OF.items()}
        for prefix in KEY_PREFIXES
    )
    forbidden = set((await run_script("permissions", commands=[*own.values(), *arqs.values()])).forbidden)
    missing = []
    for prefix, calls in zip(KEY_PREFIXES, (own, arqs), strict=True):
        if {calls["set"], calls["del"]} <= forbidden or {calls["get"], calls["hget"]} <= forbidden:
            missing.append(f"~{prefix}*")
    missing = missing or [f"+{command}" for command, call in own.items() if call in forbidden]
    if missing:
        raise CrawlerError(
            f"the user of Redis at {server} lacks a permission: add {' '.join(missing)} with ACL SETUSER"
        )
