"""Workers that are forked from this process, which spares each of them the time that imports take.

A fork is safe only before there is a thread or an event loop. So a command forks them first, and they
wait on their standard input until `WorkerProcesses` takes them.
"""

import asyncio
import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import NoReturn


class ForkedWorker:
    """Has what `WorkerProcesses` uses of an asyncio subprocess."""

    def __init__(self, pid: int, pipe: int) -> None:
        self.pid = pid
        self.stdin = open(pipe, "wb", buffering=0)  # noqa: SIM115 (the worker ends when it closes)
        self.returncode: int | None = None
        self._ended: Future[int] = Future()

    def watch(self) -> None:
        """Start a thread that waits for the process."""
        self._ended.set_running_or_notify_cancel()  # so that a cancelled `wait` leaves it as it is
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self._ended.set_result(self.returncode)

    async def wait(self) -> int:
        return await asyncio.wrap_future(self._ended)


_waiting: list[ForkedWorker] = []


def can_fork() -> bool:
    """macOS's own libraries start threads, which a fork would leave in an unknown state."""
    return sys.platform == "linux" and threading.active_count() == 1


def fork_workers(count: int, main: Callable[[], NoReturn]) -> None:
    for _ in range(count):
        childs_end, parents_end = os.pipe()
        if pid := os.fork():
            os.close(childs_end)
            _waiting.append(ForkedWorker(pid, parents_end))
        else:
            os.close(parents_end)
            _become_worker(childs_end, main)


def _become_worker(pipe: int, main: Callable[[], NoReturn]) -> NoReturn:
    try:
        os.setsid()  # Ctrl+C is for the parent
        for sibling in _waiting:
            sibling.stdin.close()
        os.dup2(pipe, 0)
        os.dup2(2, 1)  # standard output is for data
        main()
    except BaseException:  # nothing may return to the parent's code
        traceback.print_exc()
    finally:
        os._exit(1)


def take_forked_worker() -> ForkedWorker | None:
    if not _waiting:
        return None
    worker = _waiting.pop()
    worker.watch()
    return worker
