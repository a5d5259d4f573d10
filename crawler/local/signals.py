"""Ending child processes."""

import asyncio
import contextlib
import os

from crawler.local.forks import ForkedWorker

ChildProcess = asyncio.subprocess.Process | ForkedWorker
STOP_SECONDS = 8
"""How long a child that was asked to stop may take."""


def send(process: ChildProcess, number: int) -> None:
    """Send a signal to a child, unless it has exited.

    The process's own `kill` may reap it behind asyncio's back, which then logs a warning.
    """
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, number)
