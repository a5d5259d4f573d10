"""Work that is done only while its caller waits for the reply."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import Request

from crawler.api.errors import ApiError

MOST_WAITING = 200
"""For one key. Each call holds a connection to Redis."""
T = TypeVar("T")


async def while_caller_waits(request: Request, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Cancel the work if the caller hangs up or the server stops. The body must have been read."""
    waiting: Counter[str | None] = request.app.state.waiting
    account = request.state.service.account
    key_id = account.id if account else None
    if waiting[key_id] >= MOST_WAITING:
        message = f"{MOST_WAITING} of your calls are waiting already: send fewer at once, or send a batch"
        raise ApiError(429, "too_many_requests", message)
    waiting[key_id] += 1
    working = asyncio.create_task(work())
    hung_up = asyncio.ensure_future(request.receive())  # after the body, only a disconnection can come
    tasks = [working, hung_up, asyncio.create_task(request.app.state.stop.wait())]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        waiting[key_id] -= 1
        await asyncio.wait(tasks)
    if working.cancelled():
        raise ApiError(503, "unavailable", "the server is stopping: send the request again once it is back")
    return working.result()
