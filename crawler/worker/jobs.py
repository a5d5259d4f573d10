"""Slow steps as arq jobs, each kind on its own queue, so that only some workers need the means to run it.

The page's lease stays with the worker that asked. A job is tried once and returns its errors as values.
"""

import asyncio
import dataclasses
import time
from collections.abc import Mapping
from typing import Any

import httpx
import msgpack
import orjson
from arq import ArqRedis, cron, func
from arq.constants import job_key_prefix, result_key_prefix
from arq.jobs import ResultNotFound
from arq.worker import Worker

from crawler.browser import chromium as browser
from crawler.config import has_model
from crawler.content.document import Document
from crawler.fetch.client import Fetched
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.status import HEARTBEAT_SECONDS, processes
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.urls.parts import site_of

HEALTH_KEY = keys.jobs("health")
_AT_ONCE = {"render": 4, "model": 16}
_QUEUE_SECONDS = 60
_LONGEST_JOB_SECONDS = 2 * 3600


def _pack(value: dict[str, Any]) -> bytes:
    packed: bytes = msgpack.packb(value, default=repr, unicode_errors="surrogatepass")
    return packed


def _unpack(packed: bytes) -> dict[str, Any]:
    value: dict[str, Any] = msgpack.unpackb(packed, unicode_errors="surrogatepass")
    return value


def local_queues() -> list[str]:
    """The kinds of job that this process has the means to run."""
    return ["render"] * browser.available() + ["model"] * has_model()


class _PatientWorker(Worker):
    """arq's worker dies when Redis is away or full. This one waits."""

    async def main(self) -> None:
        while True:
            try:
                await super().main()
            except OUTAGE:
                self.tasks = {job_id: task for job_id, task in self.tasks.items() if not task.done()}
                self.job_counter = len(self.tasks)
                self.sem = asyncio.BoundedSemaphore(self.max_jobs + 1)
                for _ in self.tasks:
                    await self.sem.acquire()
                await asyncio.sleep(1)


class Jobs:
    """Both sides: asking for a job, and running the queues that this process can serve."""

    def __init__(
        self, server: RedisClient, transport: httpx.AsyncBaseTransport, secrets: Mapping[str, Any]
    ) -> None:
        self._server, self._secrets = server, secrets
        self._redis = ArqRedis(server.redis.connection_pool, job_serializer=_pack, job_deserializer=_unpack)
        self._browser = browser.Browser(transport)
        self.queues = local_queues()
        self._turns = {queue: asyncio.Semaphore(2 * at_once) for queue, at_once in _AT_ONCE.items()}
        self._elsewhere: tuple[float, set[str]] = (-float("inf"), set())

    async def serve(self) -> None:
        """Run arq's workers until cancelled."""
        functions: dict[str, Any] = {"render": self._render_job, "model": self._model_job}
        workers = [
            self._worker(
                "housekeeping", cron_jobs=[cron(self._housekeeping, name="housekeeping")], poll_delay=1
            )
        ]
        for queue in self.queues:
            function = func(functions[queue], name=queue, max_tries=1)
            workers.append(
                self._worker(queue, functions=[function], max_jobs=_AT_ONCE[queue], poll_delay=0.1)
            )
        try:
            async with asyncio.TaskGroup() as group:
                for worker in workers:
                    group.create_task(worker.main())
        finally:
            running = [task for worker in workers for task in worker.tasks.values()]
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            await self._browser.aclose()

    def _worker(self, queue: str, **settings: Any) -> Worker:
        return _PatientWorker(
            queue_name=keys.jobs(queue),
            redis_pool=self._redis,
            handle_signals=False,
            retry_jobs=False,
            job_timeout=60 if queue == "housekeeping" else _LONGEST_JOB_SECONDS,
            keep_result=_QUEUE_SECONDS,
            health_check_key=HEALTH_KEY,
            health_check_interval=10,
            job_serializer=_pack,
            job_deserializer=_unpack,
            log_results=False,
            **settings,
        )

    async def _housekeeping(self, ctx: dict[Any, Any], *_: Any, **__: Any) -> None:
        await processes(self._server, forget_silent=True)
        await Admin(self._server).delete_forgotten()

    async def _render_job(self, ctx: dict[Any, Any], crawl: str, home: bool, page: dict[str, Any]) -> Any:
        # Secrets are looked up here, so that they never pass through the queue.
        options = (await Admin(self._server).get(crawl)).options_with(self._secrets)
        job = browser.RenderJob(
            **page,
            secret_headers=options.secret_headers() if home else {},
            allow_private=options.allow_private_addresses,
            proxy=options.proxy,
            wait_seconds=options.render_wait_seconds,
            timeout_seconds=options.timeout_seconds,
            max_bytes=options.max_body_bytes,
            concurrency=options.max_concurrent_per_domain,
        )
        return dataclasses.asdict(await self._browser.render(job))

    async def _model_job(self, ctx: dict[Any, Any], question: bytes) -> Any:
        from crawler import extraction as model

        answer = await model.extract(**orjson.loads(question))
        return {"value": orjson.dumps(answer.value), "error": answer.error}

    async def offered(self, queue: str) -> bool:
        """Whether any live worker serves this queue."""
        if queue in self.queues:
            return True
        if time.monotonic() - self._elsewhere[0] > HEARTBEAT_SECONDS:
            alive = await processes(self._server)
            self._elsewhere = time.monotonic(), {name for process in alive for name in process.queues}
        return queue in self._elsewhere[1]

    async def _ask(self, lease: Lease, queue: str, seconds: float, *arguments: Any) -> dict[str, Any]:
        spare, lease.deadline = lease.deadline - time.monotonic(), float("inf")
        async with self._turns[queue]:
            job = await self._redis.enqueue_job(queue, *arguments, _queue_name=keys.jobs(queue), _expires=600)
            assert job
            try:
                result: dict[str, Any] = await job.result(seconds + _QUEUE_SECONDS, poll_delay=0.05)
            except (TimeoutError, ResultNotFound):
                result = {"error": "no worker finished the job in time"}
            except OUTAGE:
                raise
            except Exception as error:
                result = {"error": f"the job failed: {error}"}
            await self._redis.delete(job_key_prefix + job.job_id, result_key_prefix + job.job_id)
            await self._redis.zrem(keys.jobs(queue), job.job_id)
        lease.deadline = time.monotonic() + spare
        return result

    async def render(
        self, lease: Lease, options: Options, fetched: Fetched, html: str, user_agent: str
    ) -> dict[str, Any]:
        """The fields of a `Rendered`."""
        page = {
            "url": fetched.url,
            "status": fetched.status,
            "headers": [(k.decode("latin-1"), v.decode("latin-1")) for k, v in fetched.response.headers.raw],
            "html": html,
            "user_agent": user_agent,
            "private_host": site_of(fetched.url).host if lease.trusted else None,
        }
        seconds = 2 * (options.timeout_seconds + options.render_wait_seconds) + browser.OVERHEAD_SECONDS
        return {"navigated_to": None} | await self._ask(
            lease, "render", seconds, lease.crawl, lease.sends_credentials, page
        )

    async def extract(self, lease: Lease, options: Options, document: Document) -> dict[str, object]:
        """The keys that model extraction adds to the page's record."""
        from crawler.extraction import TIMEOUT_SECONDS
        from crawler.formats.registry import render

        if not await self.offered("model"):
            return {
                "extracted": None,
                "extraction_error": "no worker has OPENAI_BASE_URL or OPENAI_API_KEY set",
            }
        question = {
            "text": render(document, options.model_copy(update={"formats": ("markdown",)}))["markdown"],
            "url": document.url,
            "schema": options.extract_schema,
            "prompt": options.extract_prompt,
            "model": options.extract_model,
        }
        answer = await self._ask(lease, "model", 2 * TIMEOUT_SECONDS, orjson.dumps(question))
        if answer["error"]:
            return {"extracted": None, "extraction_error": answer["error"]}
        return {"extracted": orjson.loads(answer["value"])}
