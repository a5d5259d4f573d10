"""`python -m workers.health worker|sink` exits 0 if Redis has lately heard from one on this host."""

import asyncio
import socket
import sys

from crawler.config import DEFAULT_REDIS, Config
from crawler.errors import CrawlerError
from crawler.frontier.cluster import processes
from crawler.frontier.connection import RedisClient


async def check(role: str) -> None:
    async with RedisClient(Config().redis or DEFAULT_REDIS) as server:
        alive = await processes(server)
    if not any(process.role == role and process.host == socket.gethostname() for process in alive):
        raise CrawlerError(f"Redis has not lately heard from a {role} on this host")


if __name__ == "__main__":
    try:
        asyncio.run(check(sys.argv[-1]))
    except CrawlerError as error:
        sys.exit(f"crawler: {error}")
