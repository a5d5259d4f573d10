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

    def problems(self) -> list[str]:
        """What keeps crawls from being fetched and written. It names no host."""
        found = [self.redis_problem] if self.redis_problem else []
        if not self.workers:
            found.append("no worker is running")
        if not self.sinks:
            found.append("no sink is running")
        return found


def _with_format(about: Mapping[str, Any] | None) -> dict[str, Any] | None:
    return None if about is None else {**about, "format": keys.FORMAT_VERSION}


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
    )
