"""The workers and sinks that are alive, as their heartbeats tell."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from crawler.frontier import keys, rows
from crawler.frontier.connection import RedisClient

HEARTBEAT_SECONDS = 2
_SILENT_MS = 4 * HEARTBEAT_SECONDS * 1000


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


@dataclass(frozen=True, slots=True)
class Cluster:
    workers: list[Process]
    sinks: list[Process]
    redis_memory: int
    redis_max_memory: int
    """0 if there is no limit."""


async def heartbeat(client: RedisClient, process_id: str, about: Mapping[str, Any] | None) -> None:
    """Say that a process is alive, with the fields of its `Process`, or with None that it has left."""
    await client.run("heartbeat", process_id=process_id, about=about)


def heartbeat_blocking(client: RedisClient, process_id: str, about: Mapping[str, Any] | None) -> None:
    """`heartbeat`, for a thread."""
    client.run_blocking("heartbeat", process_id=process_id, about=about)


async def processes(client: RedisClient, *, forget_silent: bool = False) -> list[Process]:
    """The workers and sinks that have been heard from lately."""
    seconds, _ = await client.redis.time()
    alive = []
    for process_id, row in sorted((await client.redis.hgetall(keys.PROCESSES)).items()):
        beat = rows.PROCESS.parse(row)
        if abs(seconds * 1000 - beat.heard_at) < _SILENT_MS:  # the clock may have stepped back
            alive.append(Process(id=process_id.decode(), **orjson.loads(beat.about)))
        elif forget_silent:
            await client.redis.hdel(keys.PROCESSES, process_id)
    return alive


async def cluster_status(client: RedisClient) -> Cluster:
    alive, memory = await processes(client), await client.redis.info("memory")
    return Cluster(
        workers=[process for process in alive if process.role == "worker"],
        sinks=[process for process in alive if process.role == "sink"],
        redis_memory=memory["used_memory"],
        redis_max_memory=memory.get("maxmemory", 0),
    )
