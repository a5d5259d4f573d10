"""Running tasks beside a block of code."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any


@contextlib.asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """An asyncio.TaskGroup that raises its first error as it is, so that callers can catch it by type."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
    else:
        return
    raise first


@contextlib.asynccontextmanager
async def background(*coroutines: Coroutine[Any, Any, Any]) -> AsyncIterator[None]:
    """Run the coroutines until the block ends, then cancel them. If one fails, so does the block."""
    async with task_group() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
        yield
        for task in tasks:
            task.cancel()


@contextlib.asynccontextmanager
async def stopped_afterwards(run: Callable[[asyncio.Event], Coroutine[Any, Any, Any]]) -> AsyncIterator[None]:
    """Run `run(stop)` beside the block, then set `stop` and wait for it. If either fails, both end."""
    stop = asyncio.Event()
    async with task_group() as group:
        group.create_task(run(stop))
        yield
        stop.set()
