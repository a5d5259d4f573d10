"""A worker's questions to the model: a limited number at once, each waiting as long as the line moves."""

import asyncio
import contextlib
from typing import Any

import orjson

from crawler.frontier import keys
from crawler.frontier.connection import OUTAGE, RedisClient

_COUNT_KEPT_SECONDS = 3600


class ModelLine:
    """Workers count the model's answers in Redis, since one's question may wait behind the others'."""

    def __init__(self, server: RedisClient) -> None:
        self._redis = server.redis
        self._places: dict[int, asyncio.Semaphore] = {}
        """Crawls that set the same limit share it."""

    async def ask(self, question: dict[str, Any]) -> dict[str, Any]:
        """`question` has the arguments of `extraction.extract`, and a `concurrency`. Gives a job's result."""
        from crawler import extraction

        arguments = dict(question)
        limit = arguments.pop("concurrency", 1)
        async with self._places.setdefault(limit, asyncio.Semaphore(limit)):
            answer = await extraction.extract(**arguments, count_answers=self._count_answers)
        if not answer.unanswered:
            with contextlib.suppress(*OUTAGE):
                await self._redis.incr(keys.MODEL_ANSWERS)
                await self._redis.expire(keys.MODEL_ANSWERS, _COUNT_KEPT_SECONDS)
        return {"value": orjson.dumps(answer.value), "error": answer.error, "unanswered": answer.unanswered}

    async def _count_answers(self) -> int:
        with contextlib.suppress(*OUTAGE):
            return int(await self._redis.get(keys.MODEL_ANSWERS) or 0)
        return 0
