"""Crawls' webhooks in Redis, and when each is next looked at. Any number of servers may share them."""

import secrets
import time

from crawler.api.webhooks.shapes import Progress, Webhook
from crawler.frontier import keys
from crawler.frontier.connection import RedisClient

PROBLEM = "webhook"
"""The remark that says what went wrong with a crawl's webhook."""
CLAIM_SECONDS = 60


class Schedule:
    def __init__(self, server: RedisClient) -> None:
        self._redis = server.redis

    async def secret(self, account: str | None) -> str:
        """What a key's webhooks are signed with. It is made when first needed."""
        await self._redis.hsetnx(keys.WEBHOOK_SECRETS, account or "", secrets.token_hex(32))
        return str((await self._redis.hget(keys.WEBHOOK_SECRETS, account or "")).decode())

    async def add(self, name: str, webhook: Webhook) -> None:
        await self._redis.hset(keys.of(name, "webhook"), "webhook", webhook.model_dump_json())
        await self._redis.zadd(keys.WEBHOOKS, {name: _now_ms()}, lt=True)

    async def load(self, name: str) -> tuple[Webhook | None, Progress]:
        webhook, progress = await self._redis.hmget(keys.of(name, "webhook"), "webhook", "progress")
        if not webhook:
            return None, Progress()
        return Webhook.model_validate_json(webhook), Progress.model_validate_json(progress or "{}")

    async def save(self, name: str, progress: Progress, problem: str | None = None) -> None:
        if not await self._redis.exists(keys.of(name, "webhook")):
            return  # the crawl was removed meanwhile
        await self._redis.hset(keys.of(name, "webhook"), "progress", progress.model_dump_json())
        if problem:
            await self._redis.hset(keys.of(name, "remarks"), PROBLEM, problem)

    async def forget_problem(self, name: str) -> None:
        await self._redis.hdel(keys.of(name, "remarks"), PROBLEM)

    async def due(self, most: int) -> list[tuple[str, int]]:
        found = await self._redis.zrangebyscore(keys.WEBHOOKS, 0, _now_ms(), 0, most, withscores=True)
        return [(name.decode(), int(due_at)) for name, due_at in found]

    async def claim(self, name: str, due_at: int) -> int | None:
        """Take a crawl's webhook for a while. Returns the claim's end, or None if another server has it.

        The score is raised from `due_at` by an increment, so it comes out as expected only for the first.
        """
        until = _now_ms() + CLAIM_SECONDS * 1000
        total = await self._redis.zadd(keys.WEBHOOKS, {name: until - due_at}, xx=True, incr=True)
        return until if total == until else None

    async def release(self, name: str, claimed_until: int, wait_seconds: float | None) -> None:
        """Look again after that long, or with None only when lua/control.lua wakes it."""
        if (await self._redis.zscore(keys.WEBHOOKS, name) or 0) < claimed_until:
            return  # it was woken meanwhile
        if wait_seconds is None:
            await self._redis.zrem(keys.WEBHOOKS, name)
        else:
            await self._redis.zadd(keys.WEBHOOKS, {name: _now_ms() + round(wait_seconds * 1000)})


def _now_ms() -> int:
    return round(time.time() * 1000)
