"""The cluster's sink: every crawl, each to its own folder."""

import asyncio
import contextlib
import logging
import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from crawler.errors import CrawlerError, NoSuchCrawl, Refusal
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.client import process_id
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.status import HEARTBEAT_SECONDS
from crawler.local.folder import disk_error
from crawler.output import disk
from crawler.output.write.folder import LOCK_FILE, FolderStore, describe
from crawler.plugins.loading import Plugins
from crawler.sink.crawl import Sink

_POLL_SECONDS = 0.1
_RETRY_REFUSED_SECONDS = 60
_STOP_SECONDS = 4
log = logging.getLogger("crawler")


@dataclass(slots=True, kw_only=True)
class ClusterSink:
    server: RedisClient
    directory: Path
    parts: Plugins
    compress: bool = False
    rotate_bytes: int | None = None
    since: Path | None = None
    until_done: bool = False
    outlive_refusals: bool = False
    """Stay up even when every crawl has been refused, for a process that has other duties."""

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop`, or with `until_done` until there is a crawl and all have ended and are on disk."""
        lock, sink_id = self._lock(), process_id()
        tasks: dict[str, asyncio.Task[None]] = {}
        own: list[asyncio.Task[Any]] = []
        try:
            await self._check_redis_is_ours()
            # --until-done vouches for every folder, so it also opens the crawls that are already written.
            unchecked = set(await Admin(self.server).names()) if self.until_done else set()
            writing = asyncio.create_task(self._supervise(tasks, unchecked, stop))
            own = [writing, asyncio.create_task(self._beat(sink_id)), asyncio.create_task(stop.wait())]
            await asyncio.wait(own, return_when=asyncio.FIRST_COMPLETED)
            if (await asyncio.wait([writing], timeout=_STOP_SECONDS))[0]:  # what is left stays in Redis
                writing.result()
        finally:
            for task in (*own, *tasks.values()):
                task.cancel()
            await asyncio.gather(*own, *tasks.values(), return_exceptions=True)
            with contextlib.suppress(*OUTAGE):
                async with asyncio.timeout(1):
                    await self.server.run("heartbeat", sink_id, "")
            disk.unlock(lock)

    def _lock(self) -> int:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            return disk.lock(self.directory / LOCK_FILE)
        except BlockingIOError:
            raise Refusal(
                f"another sink is writing to {self.directory}: stop it, or use another folder"
            ) from None
        except OSError as error:
            raise disk_error(self.directory, error) from None

    async def _check_redis_is_ours(self) -> None:
        if await self.server.redis.exists(keys.FORMAT):
            return
        for folder in self.directory.iterdir():
            if folder.is_dir() and (info := describe(folder)) and info.records:
                raise Refusal(
                    f"Redis at {self.server} is empty, but {folder} holds a crawl: "
                    "name the Redis that ran it, or use another folder"
                )

    async def _beat(self, sink_id: str) -> None:
        about = orjson.dumps({"role": "sink", "host": socket.gethostname(), "pid": os.getpid()})
        away = False
        while True:
            try:
                await self.server.run("heartbeat", sink_id, about)
                away = False
            except OUTAGE as error:
                if not away:
                    log.warning("waiting for Redis: %s", error)
                away = True
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _supervise(
        self, tasks: dict[str, asyncio.Task[None]], unchecked: set[str], stop: asyncio.Event
    ) -> None:
        refused: dict[str, tuple[CrawlerError, float]] = {}
        while not stop.is_set():
            news = {}
            for name in [name for name, task in tasks.items() if task.done()]:
                refused.pop(name, None)
                try:
                    tasks.pop(name).result()
                except NoSuchCrawl:
                    with contextlib.suppress(*OUTAGE):
                        await self._check_redis_is_ours()
                except CrawlerError as error:
                    refused[name] = error, time.monotonic() + _RETRY_REFUSED_SECONDS
                    news[name] = error
            with contextlib.suppress(*OUTAGE):
                crawls = await self.server.redis.zcard(keys.CRAWLS)
                wanted = {name.decode() for name in await self.server.redis.smembers(keys.UNDRAINED)}
                for name in (wanted | unchecked) - tasks.keys():
                    if name not in refused or refused[name][1] < time.monotonic():
                        tasks[name] = asyncio.create_task(self._drain(name, stop))
                unchecked.clear()
                if not tasks and refused and not self.outlive_refusals:
                    if self.until_done or len(refused) >= crawls:
                        raise next(iter(refused.values()))[0]
                elif not tasks and crawls and self.until_done:
                    return
            for name, refusal in news.items():  # only now: one that ends the process is said once
                log.error("crawl %s is not being written: %s", name, refusal)
            await asyncio.sleep(_POLL_SECONDS)
        await asyncio.gather(*tasks.values())

    async def _drain(self, name: str, stop: asyncio.Event) -> None:
        with contextlib.suppress(*OUTAGE):
            if (await Admin(self.server).get(name)).drainer == "sink":
                store = self.parts.store_for_one_crawl() or FolderStore(
                    self.directory / name, compress=self.compress, rotate_bytes=self.rotate_bytes
                )
                async with Sink(
                    self.server, name, store, emitter=self.parts.emitter, since=self.since
                ) as sink:
                    await sink.run(stop, wait_for_disk=True)
