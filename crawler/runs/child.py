"""What a worker process does, from reading its settings on standard input to its exit."""

import asyncio
import contextlib
import logging
import os
import sys
import threading
from typing import Any, NoReturn

import orjson
import uvloop

from crawler.errors import CrawlerError
from crawler.frontier.connection import RedisClient
from crawler.runs.process import prepare_process, start_no_threads_for_numpy, stop_on_signals
from crawler.worker.main import run_worker
from crawler.worker.setup import WorkerSetup

log = logging.getLogger("crawler")


def _die_with_parent() -> None:
    """Standard input is a pipe from the parent, so it closes when the parent ends."""
    os.read(0, 1)
    os._exit(1)


async def _work(settings: dict[str, Any]) -> None:
    stop = asyncio.Event()
    stop_on_signals(stop)
    # The parent has checked the server, which may be away just now.
    async with contextlib.aclosing(RedisClient(settings["redis"])) as server:
        await run_worker(server, WorkerSetup.in_child(settings), stop)


def main() -> NoReturn:
    prepare_process()
    start_no_threads_for_numpy()
    if line := open(0, "rb", closefd=False).readline():  # noqa: SIM115 (a fork has a new standard input)
        threading.Thread(target=_die_with_parent, daemon=True).start()
        try:
            uvloop.run(_work(orjson.loads(line)))
        except CrawlerError as error:
            log.error("%s", error)
            os._exit(os.EX_CONFIG)  # tells the parent that another would fare no better
    sys.stdout.flush()
    os._exit(0)  # tearing the interpreter down would only keep the parent waiting
