"""Setting up a process that is ours alone: logging, limits and signals."""

import asyncio
import contextlib
import logging
import os
import resource
import signal
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

import uvloop

from crawler.errors import printable
from crawler.local import forks
from crawler.memory import lasting_objects, tune_for_pages
from crawler.model.options import Options
from crawler.wording import for_command_line

T = TypeVar("T")


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"crawler: {printable(for_command_line(record.getMessage()))}"


class _Stderr(logging.Handler):
    """Looks up sys.stderr each time, since a progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            sys.stderr.write(self.format(record) + "\n")  # one write, or processes' lines would mix
            sys.stderr.flush()


def prepare_process() -> None:
    """Settings for a process that is ours alone. The library leaves its host's as they are."""
    log, handler = logging.getLogger("crawler"), _Stderr()
    handler.setFormatter(_OneLine())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG if os.environ.get("CRAWLER_DEBUG") else logging.INFO)
    logging.getLogger("arq").setLevel(logging.CRITICAL)  # jobs return their errors as values
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for files in (min(most, 2**20), 10_240):  # macOS reports no limit and has one
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, most))
            break
    tune_for_pages()


def start_no_threads_for_numpy() -> None:
    """Call before numpy is imported. Its BLAS would start a thread for each core, in every worker."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def start_workers_early(count: int | None, options: Options) -> None:
    """Where that is safe, load what a worker needs and fork them. Call it before `run_process`."""
    if count and forks.can_fork():
        start_no_threads_for_numpy()
        with lasting_objects():
            from crawler.formats.render import load_formats
            from crawler.frontier.scripts import bundle
            from crawler.runs import child
            from crawler.urls.parts import has_public_suffix

            load_formats(options)
            has_public_suffix("example.com")  # loads the list
            bundle.load("exchange")
            Options.model_rebuild()  # its validator, which each process would otherwise build
        forks.fork_workers(count, child.main)


def run_process(main: Coroutine[Any, Any, T]) -> T:
    """Run a command as the whole of this process."""
    prepare_process()
    return uvloop.run(main)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def stop_on_signals(stop: asyncio.Event) -> list[int]:
    """SIGINT and SIGTERM set `stop`, and a second signal exits at once. Returns the signals so far."""
    received: list[int] = []
    loop = asyncio.get_running_loop()

    def handle(number: int, _: object) -> None:
        if received:
            if sys.__stderr__ and sys.__stderr__.isatty():
                os.write(2, b"\x1b[?25h\n")  # a progress display may have hidden the cursor
            os._exit(130)
        received.append(number)
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return received


def exit_status(signals: list[int]) -> int:
    """SIGTERM is how a service is asked to stop, and that is no failure."""
    return 130 if signal.SIGINT in signals else 0
