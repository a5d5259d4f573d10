"""The processes in which a worker reads documents, so that no file can stall or crash the worker itself.

Each runs workers/converter.py. A request and its reply are msgpack maps, each after its length in 8 bytes.
A reply has the document's `html`, or says why not: `unreadable`, `too_large`, or `error` for our own fault.
"""

import asyncio
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from typing import Any

import msgpack

from crawler import limits
from crawler.local.signals import send
from crawler.local.workers import child_environment


class Converters:
    """Starts a process when all the others are busy, and keeps it for later files unless it failed."""

    def __init__(self) -> None:
        self._idle: list[Process] = []

    async def convert(self, request: dict[str, Any]) -> dict[str, Any]:
        process, is_sound = await self._take(), False
        seconds, memory = limits.CONVERSION_SECONDS, f"{limits.CONVERSION_BYTES // limits.MIB} MiB of memory"
        try:
            async with asyncio.timeout(seconds):
                reply = await _exchange(process, request)
            if "out_of_memory" in reply:
                return {"unreadable": f"reading it needs more than {memory}"}
            is_sound = True
            return reply
        except TimeoutError:
            return {"unreadable": f"reading it takes more than {seconds} s"}
        except (asyncio.IncompleteReadError, ConnectionError):
            if await process.wait() in (-signal.SIGTERM, -signal.SIGKILL):  # not the file's doing
                return {"error": "the process that was reading it was killed"}
            return {"unreadable": f"it crashes the reader, or needs more than {memory}"}
        finally:
            if is_sound:
                self._idle.append(process)
            else:
                await _end(process)

    async def aclose(self) -> None:
        """End the idle processes. A busy one ends when its `convert` is cancelled."""
        idle, self._idle = self._idle, []
        for process in idle:
            send(process, signal.SIGKILL)
        for process in idle:
            await _end(process)

    async def _take(self) -> Process:
        while self._idle:
            if (process := self._idle.pop()).returncode is None:
                return process
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "workers.converter"),
            *(str(limits.CONVERSION_SECONDS), str(limits.CONVERSION_BYTES)),
            env=child_environment(),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            start_new_session=True,  # Ctrl-C is for the worker, which may still want this file finished
        )


async def _exchange(process: Process, request: dict[str, Any]) -> dict[str, Any]:
    assert process.stdin and process.stdout
    packed = msgpack.packb(request)
    process.stdin.writelines((len(packed).to_bytes(8), packed))
    await process.stdin.drain()
    length = int.from_bytes(await process.stdout.readexactly(8))
    reply: dict[str, Any] = msgpack.unpackb(await process.stdout.readexactly(length))
    return reply


async def _end(process: Process) -> None:
    send(process, signal.SIGKILL)
    await process.communicate()  # which also closes its pipes
