"""Running an async generator in a task of its own, for a caller who may walk away from it."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class HandOver(Generic[T]):
    """Gives the generator's items, none of which may be None. It goes on only when the next is asked for.

    When `asyncio.run` ends, it closes all suspended generators at once, in no order, and nested ones then
    fail. It cancels tasks before that, so those that live in a task are closed properly.
    """

    def __init__(self, source: AsyncGenerator[T]) -> None:
        self._source = source
        self._items: asyncio.Queue[T | None] = asyncio.Queue()
        self._wanted = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(lambda _: self._items.put_nowait(None))
        return self

    async def _run(self) -> None:
        async with contextlib.aclosing(self._source):
            async for item in self._source:
                self._wanted.clear()
                self._items.put_nowait(item)
                await self._wanted.wait()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        self._wanted.set()
        item = await self._items.get()
        if item is None:
            self._task.result()
            raise StopAsyncIteration
        return item

    async def __aexit__(self, *_: object) -> None:
        if not self._task.cancelling():  # a second cancellation would cut its clean-up short
            self._task.cancel()
        await asyncio.wait([self._task])
        if not self._task.cancelled():
            self._task.exception()  # raised already, unless the caller had left
