"""A whole crawl on one machine: Redis, the sink and workers, from start to summary."""

import asyncio
import contextlib
import os
import re
import secrets
from pathlib import Path

import xxhash

from crawler.config import DEFAULT_OUTPUT_DIR, Config
from crawler.errors import CrawlerError, NoSuchCrawl, Refusal, UsageError
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.local.folder import STATE_DIR, holding
from crawler.local.redis_server import PrivateRedis
from crawler.local.workers import WorkerProcesses
from crawler.output.write.folder import FolderInfo, FolderStore, describe
from crawler.plugins.loading import Plugins
from crawler.runs.hosting import check_machine, run_workers, supported
from crawler.runs.seeding import Seeding
from crawler.sink.crawl import Sink


def crawl_name(directory: Path, *, private: bool) -> str:
    """The name of the crawl that a folder holds, or will hold."""
    if info := describe(directory):
        return info.name
    if private:
        return "default"
    path = directory.resolve()
    readable = re.sub(r"[^A-Za-z0-9]+", "-", path.name).strip("-")[:40] or "crawl"
    return f"{readable}-{xxhash.xxh32_hexdigest(os.fsencode(path))}"


class Run:
    """One run of one crawl. `server` and `name` are set while it is under way."""

    def __init__(self, config: Config, parts: Plugins, *, linger_seconds: float = 0.5) -> None:
        self.config, self._parts, self._linger = config, parts, linger_seconds
        self.directory = config.output_dir or (None if parts.store else DEFAULT_OUTPUT_DIR)
        self.server: RedisClient | None = None
        self.name = ""
        self.had_work = True
        """False if the crawl had already ended, so that this run fetched nothing."""
        self.stop = asyncio.Event()
        """Set it to stop intake, let requests in flight finish and flush."""

    async def run(self) -> CrawlStatus:
        config, directory = self.config, self.directory
        seeding = Seeding(config, parts=self._parts)
        folder = self._check_folder(seeding)
        check_machine(config)
        async with contextlib.AsyncExitStack() as stack:
            children = (
                await stack.enter_async_context(WorkerProcesses(config.workers)) if config.workers else None
            )
            private = None if config.redis else await stack.enter_async_context(PrivateRedis(directory))
            server = await stack.enter_async_context(
                RedisClient(private.url if private else config.redis or "")
            )
            if directory:
                stack.enter_context(holding(directory))
            if private:
                await Admin(server).take_over()
            elif directory:
                server.warn_if_volatile()
            crawl = await self._configure(server, seeding, folder)
            if not directory and not private:
                stack.push_async_callback(Admin(server).delete, crawl.name, force=True)
            status = await self._crawl(server, crawl, seeding, children)
            if private and directory and self.had_work:
                await private.compact(server)
            return status

    def _check_folder(self, seeding: Seeding) -> FolderInfo | None:
        config, directory = self.config, self.directory
        folder = describe(directory) if directory and directory.is_dir() else None
        has_redis = bool(config.redis or (directory and (directory / STATE_DIR).is_dir()))
        if folder and folder.records and not has_redis:
            raise Refusal(
                f"{directory} holds a crawl whose Redis data is not in it: name that Redis with --redis, "
                "or use another folder"
            )
        if not has_redis:
            self._check_can_start(seeding)
        if directory and config.since and directory.resolve() == config.since.resolve():
            raise UsageError("--since must name another folder than -o: a recrawl writes a new one")
        return folder

    def _check_can_start(self, seeding: Seeding) -> None:
        if self.config.resume:
            raise CrawlerError(
                f"there is no crawl to resume in {self.directory}: leave out --resume to start one"
            )
        seeding.require_seeds()

    async def _configure(
        self, server: RedisClient, seeding: Seeding, folder: FolderInfo | None
    ) -> StoredCrawl:
        config, directory, admin = self.config, self.directory, Admin(server)
        name = (
            crawl_name(directory, private=not config.redis) if directory else "once-" + secrets.token_hex(8)
        )
        before = await admin.find(name)
        if folder and folder.records and (not before or before.id != folder.id):
            raise Refusal(
                f"{directory} holds a crawl that this Redis does not: name the one that ran it with "
                "--redis, or use another folder"
            )
        if not before:
            self._check_can_start(seeding)
        elif not config.resume and (stranger := await seeding.first_unknown_seed(server, before)):
            raise Refusal(
                f"{directory} holds a crawl of other seeds than {stranger}: use another folder, "
                "or add --resume to add these seeds to it"
            )
        crawl, _ = await seeding.configure(
            server,
            name,
            drainer="transient" if config.redis and not directory else "owner",
            withhold_secrets=not config.redis,
        )
        return crawl

    async def _crawl(
        self, server: RedisClient, crawl: StoredCrawl, seeding: Seeding, children: WorkerProcesses | None
    ) -> CrawlStatus:
        config, parts = self.config, self._parts
        store = parts.store or FolderStore(
            self.directory or DEFAULT_OUTPUT_DIR, compress=config.compress, rotate_bytes=config.rotate_bytes
        )
        async with Sink(
            server, crawl.name, store, emitter=parts.emitter, since=config.since, linger_seconds=self._linger
        ) as sink:
            await sink.open()
            self.server, self.name = server, crawl.name
            try:
                await seeding.add(server, crawl, self.stop)
                if (await crawl_status(server, crawl.name)).status == "paused" or config.resume:
                    await Admin(server).control(crawl.name, "resume")
                self.had_work = not (await crawl_status(server, crawl.name)).ended
                await self._work(server, crawl, sink, children)
                return await crawl_status(server, crawl.name)
            except NoSuchCrawl:
                raise Refusal(
                    f"Redis lost crawl {crawl.name} while it ran: its files are as they were"
                ) from None
            finally:
                self.server = None

    async def _work(
        self, server: RedisClient, crawl: StoredCrawl, sink: Sink, children: WorkerProcesses | None
    ) -> None:
        """On `stop` the workers drain first, and then the sink writes what they finished."""
        flush = asyncio.Event()
        withheld = {name: getattr(self.config, name) for name in crawl.withheld}

        async def workers(ended: asyncio.Event) -> None:
            either = [asyncio.ensure_future(event.wait()) for event in (ended, self.stop)]
            try:
                await supported(
                    asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED),
                    lambda stop: run_workers(
                        server, stop, self.config, self._parts, children=children, secrets=withheld
                    ),
                )
            finally:
                for waiter in either:
                    waiter.cancel()
            flush.set()

        draining = sink.run(flush, wait_for_disk=False)
        await (supported(draining, workers) if self.had_work else draining)
