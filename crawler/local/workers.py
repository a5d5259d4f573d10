"""Worker processes that never outlive their parent."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Self

import orjson

from crawler.errors import CrawlerError
from crawler.frontier.client import process_id
from crawler.frontier.connection import OUTAGE
from crawler.local.forks import take_forked_worker
from crawler.local.signals import STOP_SECONDS, ChildProcess, send
from crawler.tasks import background

log = logging.getLogger("crawler")


def child_environment() -> dict[str, str]:
    """The environment in which a child Python imports the same Tiptoe as this process."""
    paths = filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])))
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


class WorkerProcesses:
    """Worker processes, each replaced if it dies.

    They start on entry, so that they import while the caller gets ready, and wait for `run`.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._children: list[ChildProcess] = []

    async def __aenter__(self) -> Self:
        self._children = [await self._spawn() for _ in range(self._count)]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()

    async def kill(self) -> None:
        for child in self._children:
            send(child, signal.SIGKILL)
            await child.wait()

    @staticmethod
    async def _spawn() -> ChildProcess:
        return take_forked_worker() or await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "workers.child"),
            env=child_environment(),
            stdin=asyncio.subprocess.PIPE,
            stdout=sys.__stderr__,  # standard output is for data
            start_new_session=True,
        )

    async def run(
        self, settings: dict[str, Any], stop: asyncio.Event, on_crash: Callable[[str], Awaitable[None]]
    ) -> None:
        """Keep the workers running until `stop`, then let them drain. `on_crash` gets a dead one's id."""
        async with background(*(self._keep_running(slot, settings, on_crash) for slot in range(self._count))):
            await stop.wait()
        for child in self._children:
            send(child, signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                for child in self._children:
                    await child.wait()

    async def _keep_running(
        self, slot: int, settings: dict[str, Any], on_crash: Callable[[str], Awaitable[None]]
    ) -> None:
        while True:
            child = self._children[slot]
            worker_id = process_id()
            assert child.stdin
            # The settings go by pipe, and not as arguments, because they hold secrets.
            with contextlib.suppress(BrokenPipeError):  # it has died already
                child.stdin.write(orjson.dumps(settings | {"worker_id": worker_id}) + b"\n")
            status = await child.wait()
            if status == os.EX_CONFIG:
                raise CrawlerError("a worker cannot start, for the reason above")
            log.warning("worker %d ended with status %d: starting another", child.pid, status)
            with contextlib.suppress(*OUTAGE):  # its leases will lapse by themselves
                await on_crash(worker_id)
            await asyncio.sleep(0.1)
            self._children[slot] = await self._spawn()
