"""A Redis client for the worker that arq's command runs, which would otherwise end at the first outage."""

import asyncio
import contextlib
from typing import Any

from arq.jobs import Job
from redis import RedisError

from crawler.worker.jobs import WorkerRedis

_RETRY_SECONDS = 1


class PatientRedis(WorkerRedis):
    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        """Run a command, waiting for as long as Redis is away or full."""
        while True:
            with contextlib.suppress(RedisError, OSError):
                return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]
            await asyncio.sleep(_RETRY_SECONDS)

    async def enqueue_job(self, *arguments: Any, **options: Any) -> Job | None:
        """Queue a cron job, or skip it this time if Redis is away or full."""
        with contextlib.suppress(RedisError, OSError):
            return await super().enqueue_job(*arguments, **options)
        return None

    async def delete(self, *names: Any) -> None:
        """Try for a second. arq deletes its health key as it shuts down, and that key expires anyway."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_RETRY_SECONDS):
                await super().delete(*names)
