"""The worker for arq's own command, set up by CRAWLER_REDIS_URL, _CONCURRENCY, _CACHE and _PLUGINS."""

import asyncio
import os
import sys
from typing import Any, ClassVar

import uvloop
from arq import ArqRedis
from arq.connections import RedisSettings

from crawler.config import DEFAULT_REDIS, Config
from crawler.errors import CrawlerError, printable
from crawler.frontier import keys
from crawler.frontier.connection import RedisClient
from crawler.runs.hosting import prepare_process, stop_on_signals, work
from crawler.worker.jobs import HEALTH_KEY


async def _reach(url: str) -> None:
    async with RedisClient(url) as server:
        server.warn_if_volatile()


def _config() -> Config:
    """Checked here, since arq would meet a bad setting or an absent Redis with a traceback."""
    prepare_process()
    given = {name: os.environ.get(f"CRAWLER_{name.upper()}") for name in ("concurrency", "cache")}
    try:
        config = Config.parse(
            {name: value for name, value in given.items() if value}
            | {"plugins": os.environ.get("CRAWLER_PLUGINS", "").replace(",", " ").split()}
            | {"redis": os.environ.get("CRAWLER_REDIS_URL") or DEFAULT_REDIS}
        )
        asyncio.run(_reach(str(config.redis)))
    except CrawlerError as error:
        sys.exit(f"crawler: {printable(error)}")
    asyncio.set_event_loop(uvloop.new_event_loop())
    return config


_CONFIG = _config()
_POOL = RedisClient(str(_CONFIG.redis)).redis.connection_pool


async def _live(ctx: dict[str, Any]) -> None:
    """The worker's whole life. It runs arq's queues itself, in a way that outlasts Redis being away."""
    prepare_process()  # again, since arq's command has set up logging in its own way
    stop = asyncio.Event()
    stop_on_signals(stop)
    try:
        await work(_CONFIG, stop)
    except CrawlerError as error:
        print(f"crawler: {printable(error)}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # arq's own shutdown would need Redis, and has nothing left to do


def _for_health_check() -> RedisSettings:
    """`arq --check` reads only these settings. arq's own parser would leave a password percent-encoded."""
    settings, parsed = RedisSettings.from_dsn(str(_CONFIG.redis)), _POOL.connection_kwargs
    settings.username, settings.password = parsed.get("username"), parsed.get("password")
    settings.ssl_ca_certs = parsed.get("ssl_ca_certs")
    return settings


class WorkerSettings:
    functions: ClassVar[list[Any]] = [_live]
    on_startup = _live
    handle_signals = False
    queue_name = keys.jobs("none")
    health_check_key = HEALTH_KEY
    redis_pool = ArqRedis(_POOL)
    redis_settings = _for_health_check()
