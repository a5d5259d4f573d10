"""Finding the Redis, and the crawl, that a command's flags point to."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from crawler.config import DEFAULT_REDIS, Config
from crawler.errors import CrawlerError
from crawler.frontier.connection import RedisClient
from crawler.local.folder import STATE_DIR
from crawler.local.redis_server import PrivateRedis, running_redis
from crawler.output.write.folder import describe


def has_private_redis(config: Config) -> bool:
    """Whether -o names a one-machine run, and no --redis overrides it."""
    folder = config.output_dir
    return bool(folder and "redis" not in config.model_fields_set and (folder / STATE_DIR).is_dir())


@contextlib.asynccontextmanager
async def connect(config: Config) -> AsyncIterator[RedisClient]:
    """A folder's private Redis, started for the moment if no run has it up, or else the cluster's."""
    async with contextlib.AsyncExitStack() as stack:
        url, folder = config.redis or DEFAULT_REDIS, config.output_dir
        if folder and has_private_redis(config):
            url = await running_redis(folder) or (await stack.enter_async_context(PrivateRedis(folder))).url
        elif folder and not config.redis and not (folder.is_dir() and any(folder.glob("**/checkpoint.json"))):
            raise CrawlerError(
                f"{folder} holds no crawl: give the -o of a crawl, or name a Redis with --redis"
            )
        yield await stack.enter_async_context(RedisClient(url))


def crawl_in(folder: Path | None) -> str | None:
    info = describe(folder) if folder and folder.is_dir() else None
    return info.name if info else None
