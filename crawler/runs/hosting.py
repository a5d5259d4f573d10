"""Running workers: in this process, in child processes, or as the whole of a process."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any, TypeVar

import uvloop

from crawler.browser import chromium as browser
from crawler.config import Config, has_model
from crawler.errors import CrawlerError, UsageError, printable, require_extra
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.limits import MIB
from crawler.local.redis_server import PrivateRedis
from crawler.local.workers import WorkerProcesses
from crawler.plugins.loading import Plugins

T = TypeVar("T")


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"crawler: {printable(record.getMessage())}"


class _Stderr(logging.Handler):
    """Looks up sys.stderr each time, since a progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            print(self.format(record), file=sys.stderr, flush=True)


def _keep_freed_memory() -> None:
    """glibc would hand each large page's buffers back to the kernel, and fault them in again for the next."""
    trim_threshold, mmap_threshold = -1, -3  # malloc.h
    with contextlib.suppress(AttributeError):  # not glibc
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 48 * MIB)
        mallopt(mmap_threshold, 8 * MIB)


def prepare_process() -> None:
    """Settings for a process that is ours alone. The library leaves its host's as they are."""
    log, handler = logging.getLogger("crawler"), _Stderr()
    handler.setFormatter(_OneLine())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG if os.environ.get("CRAWLER_DEBUG") else logging.INFO)
    logging.getLogger("arq").setLevel(logging.CRITICAL)  # jobs return their errors as values
    logging.getLogger("aiohttp").setLevel(logging.ERROR)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for files in (min(most, 2**20), 10_240):  # macOS reports no limit and has one
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, most))
            break
    _keep_freed_memory()
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


def run_process(main: Coroutine[Any, Any, T]) -> T:
    """Run a command as the whole of this process."""
    prepare_process()
    return uvloop.run(main)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def check_machine(config: Config) -> None:
    """Fail now if this machine lacks what the options need. With a shared Redis, another may have it."""
    if config.redis:
        return
    if config.render == "browser" and not browser.available():
        require_extra("browser", "playwright")
        raise CrawlerError("--render browser found no Chromium: install it, or set CRAWLER_CDP_URL")
    if config.extract_model and not has_model():
        raise UsageError("--extract-model needs OPENAI_API_KEY, or OPENAI_BASE_URL for a local model")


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


async def run_workers(
    server: RedisClient,
    stop: asyncio.Event,
    config: Config,
    parts: Plugins,
    *,
    children: WorkerProcesses | None = None,
    secrets: Mapping[str, Any] | None = None,
    worker_id: str = "",
    owns_process: bool = False,
) -> None:
    """Until `stop`: the `children` if there are any, or else one worker on this event loop."""
    if children:
        own = config.model_dump(mode="json", include={"concurrency", "cache", "plugins"})
        settings = {"config": own | {"redis": server.url}, "secrets": secrets or {}}
        await children.run(settings, stop, lambda dead: Admin(server).abandon(dead, crashed=True))
        return
    from crawler.worker.main import run_worker

    await run_worker(
        server,
        stop,
        concurrency=config.concurrency,
        parts=parts,
        cache_dir=config.cache,
        secrets=secrets,
        worker_id=worker_id,
        owns_process=owns_process,
    )


async def work(config: Config, stop: asyncio.Event, **details: Any) -> None:
    """Be a worker process for the Redis that `config` names. It was checked, and may be away just now."""
    assert config.redis
    parts = Plugins.load(config.plugins)
    async with contextlib.aclosing(RedisClient(config.redis)) as server:
        await run_workers(server, stop, config, parts, owns_process=True, **details)


async def supported(main: Awaitable[T], support: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> T:
    """Await `main` while `support` runs, then stop that by its event. If either fails, both end."""
    stop = asyncio.Event()
    main_task, supporting = asyncio.ensure_future(main), asyncio.create_task(support(stop))
    try:
        await asyncio.wait([main_task, supporting], return_when=asyncio.FIRST_COMPLETED)
        if not main_task.done():
            supporting.result()
        result = await main_task
        stop.set()
        await supporting
        return result
    finally:
        main_task.cancel()
        supporting.cancel()
        await asyncio.gather(main_task, supporting, return_exceptions=True)


async def with_worker(config: Config, parts: Plugins, job: Callable[[RedisClient], Awaitable[T]]) -> T:
    """Run `job` against the Redis that `config` names, or a throwaway one, with a worker on this loop."""
    async with contextlib.AsyncExitStack() as stack:
        url = config.redis or (await stack.enter_async_context(PrivateRedis(None))).url
        server = await stack.enter_async_context(RedisClient(url))
        return await supported(job(server), lambda stop: run_workers(server, stop, config, parts))
