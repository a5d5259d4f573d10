"""Running arq jobs: rendering, model extraction, reading documents and housekeeping.

A job is tried once, and returns its errors as values. visit/job_client.py is the side that asks.
"""

import asyncio
import contextlib
import dataclasses
import importlib.util
import logging
import time
from collections.abc import Mapping
from typing import Any

import orjson
from arq import ArqRedis, cron, func
from arq.worker import Worker as ArqWorker
from redis import RedisError
from redis.asyncio import ConnectionPool

from crawler.browser import programs
from crawler.browser.chromium import Browser
from crawler.browser.rendering import RenderJob
from crawler.config import has_model
from crawler.fetch import cookies
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.cluster import cluster_status, processes
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.loans import SlotLoans
from crawler.frontier.shared_assets import SharedAssets
from crawler.tasks import background, task_group
from crawler.visit.job_client import JOBS_AT_ONCE, QUEUE_SECONDS, OnDemandQueue, pack_job, unpack_job
from crawler.visit.model_line import ModelLine
from crawler.worker.converters import Converters
from crawler.worker.crawls import ServedCrawls

_LONGEST_JOB_SECONDS = 2 * 3600
_RESTART_SECONDS = 1
_CONVERTERS_IDLE_SECONDS = 30
_UNUSED_SECONDS, _UNUSED_POLL_SECONDS = 30, 0.5
_COMMON_SETTINGS: dict[str, Any] = {
    "retry_jobs": False,
    "keep_result": QUEUE_SECONDS,
    "health_check_interval": 10,
    "job_serializer": pack_job,
    "job_deserializer": unpack_job,
    "log_results": False,
}
log = logging.getLogger("crawler")


def local_job_kinds() -> list[str]:
    """The kinds of job that this process has the means to run."""
    kinds = []
    if programs.available():
        kinds.append("render")
    if has_model() and importlib.util.find_spec("openai"):
        kinds.append("model")
    return kinds


def housekeeping_settings(server: RedisClient) -> dict[str, Any]:
    """The settings of an arq worker that, once a minute, forgets dead processes and abandoned scrapes.

    It also warns of processes that an upgrade left behind, which cannot say so themselves.
    """

    async def housekeeping(ctx: dict[Any, Any], *_: Any, **__: Any) -> None:
        await processes(server, forget_silent=True)
        await Admin(server).delete_forgotten()
        for line in (await cluster_status(server)).left_behind():
            log.warning("%s", line)

    return _COMMON_SETTINGS | {
        "queue_name": keys.jobs("housekeeping"),
        "cron_jobs": [cron(housekeeping, name="tidy")],
        "job_timeout": 60,
        "poll_delay": 1,
    }


class WorkerRedis(ArqRedis):
    def __init__(self, pool: ConnectionPool) -> None:
        """A worker queues its cron jobs through this client, which would otherwise pickle them."""
        super().__init__(pool, job_serializer=pack_job, job_deserializer=unpack_job)

    async def close(self, close_connection_pool: bool | None = None) -> None:
        """arq closes its client by this name, which redis-py would answer with a DeprecationWarning."""
        await self.aclose(close_connection_pool)


class _QuietWorker(ArqWorker):
    """An arq worker that polls an unused queue less often, and prints no trace when Redis is away.

    arq records a job's end in a task that outlives the worker, where an error would only be printed.
    Whoever waits for the job finds out by its time limit.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._used_at = time.monotonic()

    async def start_jobs(self, job_ids: list[bytes]) -> None:
        await super().start_jobs(job_ids)
        if job_ids:
            self._used_at = time.monotonic()
        elif time.monotonic() - self._used_at > _UNUSED_SECONDS:
            await asyncio.sleep(_UNUSED_POLL_SECONDS)

    async def finish_job(self, *arguments: Any, **named: Any) -> None:
        with contextlib.suppress(*OUTAGE):
            await super().finish_job(*arguments, **named)

    async def finish_failed_job(self, job_id: str, result_data: bytes | None) -> None:
        with contextlib.suppress(*OUTAGE):
            await super().finish_failed_job(job_id, result_data)


async def serve_queue(redis_url: str, settings: Mapping[str, Any]) -> None:
    """Run an arq worker until cancelled. arq's worker ends when Redis is away or full, so it is replaced."""
    while True:
        pool = RedisClient(redis_url).redis.connection_pool  # its own, since closing the worker closes it
        worker = _QuietWorker(redis_pool=WorkerRedis(pool), handle_signals=False, **settings)
        try:
            with contextlib.suppress(RedisError, OSError):
                await worker.async_run()
        finally:
            await _close(worker)
            await pool.disconnect()
        await asyncio.sleep(_RESTART_SECONDS)


async def _close(worker: ArqWorker) -> None:
    """Cancel the worker's jobs. Telling Redis so is worth a second, and may fail."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(1):
            await asyncio.gather(worker.close(), return_exceptions=True)


async def serve_documents(redis_url: str, queue: OnDemandQueue) -> None:
    """Read the documents in `queue` until cancelled. Its processes end when none has come lately."""
    converters = Converters()

    async def convert(ctx: dict[Any, Any], request: dict[str, Any]) -> dict[str, Any]:
        return await converters.convert(request)

    settings = _queue_settings(queue.name, "document", convert) | {"poll_delay": 0.05}
    while await queue.needed.wait():
        async with contextlib.aclosing(converters), background(serve_queue(redis_url, settings)):
            await queue.wait_until_unused(_CONVERTERS_IDLE_SECONDS)


def _queue_settings(queue: str, kind: str, function: Any) -> dict[str, Any]:
    return _COMMON_SETTINGS | {
        "queue_name": queue,
        "functions": [func(function, name=kind, max_tries=1)],
        "max_jobs": JOBS_AT_ONCE[kind],
        "job_timeout": _LONGEST_JOB_SECONDS,
        "poll_delay": 0.1,
    }


class JobServer:
    """Runs the jobs in `queues`, which gives a queue's name for each kind."""

    def __init__(
        self, server: RedisClient, queues: Mapping[str, str], crawls: ServedCrawls, model: ModelLine
    ) -> None:
        self._model = model
        self._redis_url, self._queues, self._crawls = server.url, queues, crawls
        self._browser = Browser(SlotLoans(server), SharedAssets(server))

    async def run(self) -> None:
        """Until cancelled."""
        try:
            async with task_group() as group:
                for kind in self._queues:
                    group.create_task(serve_queue(self._redis_url, self._settings(kind)))
                if "render" in self._queues:
                    group.create_task(self._browser.stop_when_idle())
        finally:
            await self._browser.aclose()

    def _settings(self, kind: str) -> dict[str, Any]:
        functions: dict[str, Any] = {"render": self._render, "model": self._ask_model}
        return _queue_settings(self._queues[kind], kind, functions[kind])

    async def _render(
        self, ctx: dict[Any, Any], crawl_name: str, sends_credentials: bool, page: dict[str, Any]
    ) -> dict[str, Any]:
        crawl = await self._crawls.named(crawl_name)  # secrets are looked up here, and never enter the queue
        options, jar = crawl.options, crawl.pages.renderer.jar
        secret_headers = options.secret_headers() if sends_credentials else {}
        if sealed := page.pop("sealed_cookies", None):
            if (unsealed := jar.unseal(sealed)) is None:
                return {"error": "the crawl's credentials changed while the page waited"}
            session, set_cookies = unsealed
            page["headers"] += set_cookies
            if session:
                secret_headers["cookie"] = cookies.merge(secret_headers.get("cookie", ""), session)
        actions_done = page.pop("actions_done", 0)
        job = RenderJob(
            **page,
            secret_headers=secret_headers,
            allow_private=options.allow_private_addresses,
            proxy=options.proxy,
            wait_seconds=options.render_wait_seconds,
            timeout_seconds=options.timeout_seconds,
            max_bytes=options.max_body_bytes,
            concurrency=options.max_concurrent_per_domain,
            pause_seconds=options.domain_backoff_seconds,
            wait_for=options.wait_for,
            click=options.click,
            max_scrolls=options.max_scrolls,
            actions=[orjson.loads(action) for action in options.actions[actions_done:]],
            screenshot="screenshot" in options.formats and not options.no_store,
        )
        result = dataclasses.asdict(await self._browser.render(job, crawl.transport))
        if left_with := result.pop("cookies"):
            result["sealed_cookies"] = jar.seal(left_with)
        return result

    async def _ask_model(self, ctx: dict[Any, Any], question: bytes) -> dict[str, Any]:
        return await self._model.ask(orjson.loads(question))
