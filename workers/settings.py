"""The worker for arq's own command, set up by CRAWLER_REDIS_URL, _CONCURRENCY, _CACHE and _PLUGINS.

arq runs the housekeeping queue and handles signals. Its start-up hook starts the claim loop and the
other queues beside that, and its shutdown hook drains them.
"""

import asyncio
import contextlib
import dataclasses
import logging
import os
import signal
import socket
import sys
from typing import Any, NoReturn

import uvloop
from arq.connections import RedisSettings

from crawler.config import DEFAULT_REDIS, Config
from crawler.errors import CrawlerError
from crawler.frontier import keys
from crawler.frontier.connection import RedisClient
from crawler.plugins.collection import Plugins
from crawler.runs.process import prepare_process
from crawler.runs.wiring import worker_setup
from crawler.worker.jobs import housekeeping_settings
from crawler.worker.main import run_worker
from crawler.worker.setup import WorkerSetup
from workers.patient_redis import PatientRedis

log = logging.getLogger("crawler")


async def start_crawling(ctx: dict[str, Any]) -> None:
    prepare_process()  # again, since arq's command has set up logging in its own way
    ctx["stop"] = asyncio.Event()
    ctx["crawling"] = asyncio.create_task(run_worker(ctx["server"], ctx["setup"], ctx["stop"]))

    def stop_arq_too(_: object) -> None:
        if not ctx["stop"].is_set():
            signal.raise_signal(signal.SIGTERM)

    ctx["crawling"].add_done_callback(stop_arq_too)


async def stop_crawling(ctx: dict[str, Any]) -> None:
    if "crawling" not in ctx:  # the signal came before the start-up hook
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)  # so that a second signal exits at once
    ctx["stop"].set()
    async with contextlib.aclosing(ctx["server"]):
        try:
            await ctx["crawling"]
        except CrawlerError as error:
            _exit(error)


def _exit(error: CrawlerError) -> NoReturn:
    log.error("%s", error)
    sys.exit(1)


def _config_from_environment() -> Config:
    given = {name: os.environ.get(f"CRAWLER_{name.upper()}") for name in ("concurrency", "cache")}
    return Config.parse(
        {name: value for name, value in given.items() if value}
        | {"plugins": os.environ.get("CRAWLER_PLUGINS", "").replace(",", " ").split()}
    )


async def _check_redis(url: str) -> None:
    async with RedisClient(url) as server:
        server.warn_if_volatile()


def _checked_setup() -> tuple[str, WorkerSetup]:
    """Redis's URL and the worker's setup. arq would meet a fault in either with a traceback."""
    try:
        config = _config_from_environment()
        url = config.redis or DEFAULT_REDIS
        setup = worker_setup(config, Plugins.load(config.plugins), owns_process=True)
        asyncio.run(_check_redis(url))
    except CrawlerError as error:
        _exit(error)
    return url, dataclasses.replace(setup, does_housekeeping=False)


def _for_health_check(server: RedisClient) -> RedisSettings:
    """`arq --check` reads only these settings. arq's own parser knows few of a URL's forms."""
    given = server.redis.connection_pool.connection_kwargs
    settings = RedisSettings(
        unix_socket_path=given.get("path"),
        database=given.get("db", 0),
        ssl=server.url.startswith("rediss"),
        **{name: value for name, value in given.items() if name in RedisSettings.__dataclass_fields__},
    )
    if server.sentinels:
        settings.host, settings.port = server.sentinels.primary_blocking()
    return settings


def _worker_settings() -> dict[str, Any]:
    prepare_process()
    url, setup = _checked_setup()
    asyncio.set_event_loop(uvloop.new_event_loop())
    server, pool = RedisClient(url), RedisClient(url).redis.connection_pool
    return housekeeping_settings(server) | {
        "ctx": {"server": server, "setup": setup},
        "on_startup": start_crawling,
        "on_shutdown": stop_crawling,
        "redis_pool": PatientRedis(pool),
        "redis_settings": _for_health_check(server),
        "health_check_key": keys.jobs(f"health:{socket.gethostname()}"),
    }


WorkerSettings = _worker_settings()
