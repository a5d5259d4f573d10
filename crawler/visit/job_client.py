"""Asking for a slow step as an arq job. The lease stays with the worker that asks.

Each kind of job has a queue of its own, so that only some workers need the means to run it.
"""

import asyncio
import contextlib
import math
import time
import uuid
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import msgpack
from arq import ArqRedis
from arq.constants import job_key_prefix, result_key_prefix
from arq.jobs import ResultNotFound
from redis import RedisError

from crawler.frontier import keys
from crawler.frontier.cluster import HEARTBEAT_SECONDS, processes
from crawler.frontier.connection import RedisClient
from crawler.model.leases import Lease
from crawler.visit.failure import LeaseLapsed
from crawler.visit.turns import FairPlaces

JOBS_AT_ONCE = {"render": 4, "model": 16, "document": 4}
"""For each kind of job, how many one worker runs at once."""
QUEUE_SECONDS = 60
"""How long a job may wait for a worker, and its result for the one who asked."""
_EXPIRY_SECONDS = 600
_HEAD_START_SECONDS = QUEUE_SECONDS / 2


def pack_job(value: dict[str, Any]) -> bytes:
    packed: bytes = msgpack.packb(value, default=repr, unicode_errors="surrogatepass")
    return packed


def unpack_job(packed: bytes) -> dict[str, Any]:
    value: dict[str, Any] = msgpack.unpackb(packed, unicode_errors="surrogatepass")
    return value


@contextlib.contextmanager
def _clock_stopped(lease: Lease) -> Iterator[None]:
    """Waiting for a job does not count against the lease."""
    seconds_left = lease.deadline - time.monotonic()
    lease.deadline = math.inf
    try:
        yield
    finally:
        lease.deadline = time.monotonic() + seconds_left


class OnDemandQueue:
    """A worker's own queue for one kind of job. It is served only while in use, so it costs nothing idle."""

    def __init__(self, kind: str) -> None:
        self.name = keys.jobs(f"{kind}:{uuid.uuid4().hex}")
        self.needed = asyncio.Event()
        self._waiting = 0
        self._used_at = 0.0

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self._waiting += 1
        self.needed.set()
        try:
            yield
        finally:
            self._waiting -= 1
            self._used_at = time.monotonic()

    async def wait_until_unused(self, seconds: float) -> None:
        while self._waiting or time.monotonic() - self._used_at < seconds:
            await asyncio.sleep(seconds / 4)
        self.needed.clear()


class JobClient:
    """`own_queues` gives the queue of each kind of job that this process runs itself.

    Every worker can read documents, and reads those that it fetched: then no other's death holds it up.
    """

    def __init__(self, server: RedisClient, own_queues: Mapping[str, str]) -> None:
        self._server, self._own_queues = server, own_queues
        self.document_queue = OnDemandQueue("document")
        self._arq = ArqRedis(
            server.redis.connection_pool, job_serializer=pack_job, job_deserializer=unpack_job
        )
        self._places = {kind: asyncio.Semaphore(2 * JOBS_AT_ONCE[kind]) for kind in ("model", "document")}
        self._render_places = FairPlaces(2 * JOBS_AT_ONCE["render"])
        self._kinds_elsewhere: set[str] = set()
        self._looked_at = -math.inf

    def runs_here(self, kind: str) -> bool:
        return kind in self._own_queues

    async def is_served(self, kind: str) -> bool:
        """Whether any live worker runs this kind of job."""
        if self.runs_here(kind):
            return True
        if time.monotonic() - self._looked_at > HEARTBEAT_SECONDS:
            alive = await processes(self._server)
            self._kinds_elsewhere = {served for process in alive for served in process.queues}
            self._looked_at = time.monotonic()
        return kind in self._kinds_elsewhere

    async def ask(self, lease: Lease, kind: str, seconds: float, *arguments: Any) -> dict[str, Any]:
        """Run a job that takes up to `seconds`. If it fails, its result has only an `error`."""
        with _clock_stopped(lease):
            async with self._places[kind]:
                if kind != "document":
                    return await self._run(self._queue_of(kind), kind, seconds, arguments)
                with self.document_queue.in_use():
                    return await self._run(self.document_queue.name, kind, seconds, arguments)

    async def render(
        self, lease: Lease, account: str | None, seconds: float, *arguments: Any
    ) -> dict[str, Any]:
        """As `ask`, for a render. The lease's slot is lent to the page's requests, and keys take turns."""
        if not (await self._server.run("begin_render", lease_id=lease.id, sent=lease.sent)).live:
            raise LeaseLapsed
        with _clock_stopped(lease):
            async with self._render_places.place(account, lease.crawl) as is_first:
                return await self._run(
                    self._queue_of("render"), "render", seconds, arguments, urgent=is_first
                )

    def _queue_of(self, kind: str) -> str:
        return self._own_queues.get(kind) or keys.jobs(kind)

    async def _run(
        self, queue: str, kind: str, seconds: float, arguments: tuple[Any, ...], *, urgent: bool = False
    ) -> dict[str, Any]:
        """Jobs start in the order in which they fell due, so an urgent one is backdated."""
        due = datetime.now(UTC) - timedelta(seconds=_HEAD_START_SECONDS) if urgent else None
        job = await self._arq.enqueue_job(
            kind, *arguments, _queue_name=queue, _defer_until=due, _expires=_EXPIRY_SECONDS
        )
        assert job, "a new job's id is random, so it cannot be taken"
        await self._arq.expire(queue, _EXPIRY_SECONDS)  # or a killed worker's own queue would stay for ever
        try:
            result: dict[str, Any] = await job.result(seconds + QUEUE_SECONDS, poll_delay=0.05)
        except (TimeoutError, ResultNotFound):
            result = {"error": "no worker finished the job in time"}
        except (RedisError, OSError):
            raise
        except Exception as error:
            result = {"error": f"the job failed: {error}"}
        await self._arq.delete(job_key_prefix + job.job_id, result_key_prefix + job.job_id)
        await self._arq.zrem(queue, job.job_id)
        return result
