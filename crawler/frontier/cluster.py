"""The workers and sinks that are alive, as their heartbeats tell."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import orjson
from redis import OutOfMemoryError

from crawler.frontier import keys, rows
from crawler.frontier.connection import RedisClient
from crawler.frontier.errors import Unavailable
from crawler.frontier.upgrade import HEARTBEAT_SECONDS as HEARTBEAT_SECONDS
from crawler.frontier.upgrade import SILENT_MS

_OLDER_SERVER_SECONDS, _NEWEST_CRAWLS = 3600, 20
_FOR_FORMAT_1 = "a later release is using this Redis: upgrade Tiptoe"
"""An API server of format 1 fails on a heartbeat's first unknown field, and logs its name."""
_REDIS_PROBLEMS = {
    "READONLY": "Redis is a read-only replica",
    "MISCONF": "Redis cannot write to its disk",
    "NOREPLICAS": "Redis has too few replicas (min-replicas-to-write)",
}


@dataclass(frozen=True, slots=True)
class Process:
    id: str
    role: str
    """worker or sink."""
    host: str
    pid: int
    in_flight: int = 0
    concurrency: int = 0
    committed: int = 0
    """Leases that this worker has finished."""
    queues: list[str] = field(default_factory=list)
    """The kinds of job that it can run: render, model."""
    format: int = 1
    """The version of the stored format that it works with."""


@dataclass(frozen=True, slots=True)
class Cluster:
    workers: list[Process]
    sinks: list[Process]
    redis_memory: int
    redis_max_memory: int
    """0 if there is no limit."""
    redis_problem: str | None = None
    """Why Redis takes no new work just now."""
    shut_out: list[Process] = field(default_factory=list)
    """Processes of an older release that came back after the upgrade. They can do nothing."""
    older_server_crawl: str | None = None
    """A crawl that an API server of an older release has lately started. Such a server has no heartbeat."""

    def problems(self) -> list[str]:
        """What keeps crawls from being fetched and written. It names no host."""
        found = [self.redis_problem] if self.redis_problem else []
        if not self.workers:
            found.append("no worker is running")
        if not self.sinks:
            found.append("no sink is running")
        return found

    def left_behind(self) -> list[str]:
        """A line for each process of an older release that is still in use."""
        found = [
            f"the {old.role} with pid {old.pid} on {old.host} is of an older release, and shut out: "
            "upgrade it"
            for old in self.shut_out
        ]
        if crawl := self.older_server_crawl:
            found.append(
                f"an API server of an older release is still in use (it started {crawl}): upgrade it"
            )
        return found


def _with_format(about: Mapping[str, Any] | None) -> dict[str, Any] | None:
    return None if about is None else {_FOR_FORMAT_1: 1, **about, "format": keys.FORMAT_VERSION}


async def heartbeat(client: RedisClient, process_id: str, about: Mapping[str, Any] | None) -> None:
    """Say that a process is alive, with the fields of its `Process`, or with None that it has left."""
    await client.run("heartbeat", process_id=process_id, about=_with_format(about))


def heartbeat_blocking(client: RedisClient, process_id: str, about: Mapping[str, Any] | None) -> None:
    """`heartbeat`, for a thread."""
    client.run_blocking("heartbeat", process_id=process_id, about=_with_format(about))


async def _heard_from(client: RedisClient, *, forget_silent: bool = False) -> list[Process]:
    seconds, _ = await client.redis.time()
    known = {each.name for each in fields(Process)}  # a later release may tell more
    alive = []
    for process_id, row in sorted((await client.redis.hgetall(keys.PROCESSES)).items()):
        beat = rows.PROCESS.parse(row)
        if abs(seconds * 1000 - beat.heard_at) < SILENT_MS:  # the clock may have stepped back
            about = {name: value for name, value in orjson.loads(beat.about).items() if name in known}
            alive.append(Process(id=process_id.decode(), **about))
        elif forget_silent:
            await client.redis.hdel(keys.PROCESSES, process_id)
    return alive


async def processes(client: RedisClient, *, forget_silent: bool = False) -> list[Process]:
    """The workers and sinks that have been heard from lately, and can work."""
    alive = await _heard_from(client, forget_silent=forget_silent)
    return [process for process in alive if process.format == keys.FORMAT_VERSION]


async def _redis_problem(client: RedisClient) -> str | None:
    try:
        await client.run("writable")
    except OutOfMemoryError:
        return "Redis is full (maxmemory)"
    except Unavailable as error:
        code = str(error).partition(" ")[0]
        return _REDIS_PROBLEMS.get(code, f"Redis takes no writes ({code})")
    return None


async def _older_server_crawl(client: RedisClient) -> str | None:
    """The newest crawl since the upgrade whose settings are those of format 1."""
    seconds, _ = await client.redis.time()
    upgraded_at = int(await client.redis.hget(keys.SERVER, "upgraded_at") or 0)
    since = max(upgraded_at, (seconds - _OLDER_SERVER_SECONDS) * 1000)
    newest = await client.redis.zrevrangebyscore(keys.CRAWLS, "+inf", f"({since}", 0, _NEWEST_CRAWLS)
    async with client.redis.pipeline(transaction=False) as pipeline:
        for name in newest:
            pipeline.hmget(keys.of(name.decode(), "settings"), "id", "address_limit")  # new in format 2
        replies = await pipeline.execute(raise_on_error=False)
    for name, reply in zip(newest, replies, strict=True):
        if isinstance(reply, list) and reply[0] and reply[1] is None:
            return str(name.decode())
    return None


async def cluster_status(client: RedisClient) -> Cluster:
    problem = await _redis_problem(client)  # first, since it moves the pool off a former primary
    alive, memory = await _heard_from(client), await client.redis.info("memory")
    working = [process for process in alive if process.format == keys.FORMAT_VERSION]
    return Cluster(
        workers=[process for process in working if process.role == "worker"],
        sinks=[process for process in working if process.role == "sink"],
        redis_memory=memory.get("used_memory", 0),
        redis_max_memory=memory.get("maxmemory", 0),
        redis_problem=problem,
        shut_out=[process for process in alive if process.format < keys.FORMAT_VERSION],
        older_server_crawl=await _older_server_crawl(client),
    )
