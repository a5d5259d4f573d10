"""A whole crawl on one machine: Redis, the sink and workers, from start to summary."""

import asyncio
import contextlib
import dataclasses
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

import xxhash

from crawler.config import DEFAULT_OUTPUT_DIR, Config
from crawler.errors import CrawlerError, NoSuchCrawl, Refusal, UsageError
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.frontier.transients import delete_if_there
from crawler.local.folder import STATE_DIR, holding
from crawler.output.write.folder import FolderInfo, FolderStore, describe
from crawler.output.write.switch import WORK_FOLDER, is_switching
from crawler.plugins.collection import Plugins
from crawler.plugins.protocols import Store
from crawler.runs.requirements import check_machine
from crawler.runs.seeding import Seeding
from crawler.runs.wiring import Backend, open_backend, worker_setup
from crawler.sink.crawl import Sink
from crawler.tasks import background, task_group

log = logging.getLogger("crawler")


def crawl_name(directory: Path, *, private: bool) -> str:
    """The name of the crawl that a folder holds, or will hold."""
    if info := describe(directory):
        return info.name
    if private:
        return "default"
    path = directory.resolve()
    readable = re.sub(r"[^A-Za-z0-9]+", "-", path.name).strip("-")[:40] or "crawl"
    return f"{readable}-{xxhash.xxh32_hexdigest(os.fsencode(path))}"


class CrawlRun:
    """One run of one crawl. `server` and `name` are set while it is under way."""

    def __init__(
        self,
        config: Config,
        plugins: Plugins,
        *,
        name: str | None = None,
        linger_seconds: float = 0.5,
        on_open: Callable[[], None] = lambda: None,
        wrap_store: Callable[[Store], Store] = lambda store: store,
    ) -> None:
        """`on_open` is called once the store is open, before anything is fetched.

        `wrap_store` gives what the sink writes to in place of a Store plug-in.
        Without `name`, a crawl is named after its folder.
        """
        self._on_open, self._wrap_store = on_open, wrap_store
        self._config, self._plugins, self._linger_seconds = config, plugins, linger_seconds
        self.directory = config.output_dir or (None if plugins.store else DEFAULT_OUTPUT_DIR)
        self.server: RedisClient | None = None
        self.name = name or ""
        self.had_work = True
        """False if the crawl had already ended, so that this run fetched nothing."""
        self.is_written = False
        """Whether the crawl has ended, and its store holds all of it."""
        self.stop = asyncio.Event()
        """Set it to stop intake, let requests in flight finish and flush."""

    async def run(self) -> CrawlStatus:
        config, directory = self._config, self.directory
        seeding = Seeding(config, plugins=self._plugins)
        folder = self._check_folder(seeding)
        if folder is None:
            seeding.inherit()
            config = self._config = seeding.config
            self._plugins = seeding.plugins
        check_machine(config)
        async with contextlib.AsyncExitStack() as stack:
            backend = await stack.enter_async_context(
                open_backend(config.redis, directory=directory, processes=config.workers)
            )
            if directory:
                stack.enter_context(holding(directory))
            if directory and config.redis:
                backend.server.warn_if_volatile()
            if folder and folder.generation > 1:
                return await self._status_of_refreshed(backend.server, seeding, folder)
            crawl = await self._configure(backend, seeding, folder)
            if not directory:
                stack.push_async_callback(delete_if_there, backend.server, crawl.name)
            status = await self._crawl(backend, crawl, seeding)
            if directory and self.had_work:
                await backend.compact()
            for message in status.idle_filters if self.had_work else ():
                log.warning("%s", message)
            return status

    def _check_folder(self, seeding: Seeding) -> FolderInfo | None:
        """Refuse what can be refused before Redis starts. Returns what the folder holds, if anything."""
        config, directory = self._config, self.directory
        folder = describe(directory) if directory and directory.is_dir() else None
        if directory and ((directory / WORK_FOLDER).exists() or is_switching(directory)):
            raise Refusal(f"a refresh of {directory} is not finished: run `crawler refresh` to go on")
        has_redis = bool(config.redis or (directory and (directory / STATE_DIR).is_dir()))
        if folder and folder.records and not has_redis:
            raise Refusal(
                f"{directory} holds a crawl whose Redis data is not in it: name that Redis with `redis`, "
                "or use another folder"
            )
        if not has_redis:
            self._check_can_start(seeding)
        if directory and config.since and directory.resolve() == config.since.resolve():
            raise UsageError("`since` must name another folder than `output_dir`: a recrawl writes a new one")
        return folder

    async def _status_of_refreshed(
        self, server: RedisClient, seeding: Seeding, folder: FolderInfo
    ) -> CrawlStatus:
        """A folder that was refreshed cannot be resumed, since the generation before it is gone."""
        config, crawl = self._config, await Admin(server).get(folder.name)
        status = await crawl_status(server, crawl.name)
        named = config.named().keys() & folder.options.keys()
        has_other_options = any(getattr(config, name) != getattr(crawl.options, name) for name in named)
        asks_for_more = has_other_options or config.resume or config.retry_failed or status.incomplete
        if asks_for_more or await seeding.first_unknown_seed(server, crawl):
            raise Refusal(
                f"{self.directory} has been refreshed, so only another refresh can add to it: "
                "give these seeds and options to `crawler refresh`"
            )
        self.had_work = False
        self._on_open()
        return status

    def _check_can_start(self, seeding: Seeding) -> None:
        if self._config.resume:
            raise CrawlerError(
                f"there is no crawl to resume in {self.directory}: leave out `resume` to start one"
            )
        seeding.require_seeds()

    async def _configure(self, backend: Backend, seeding: Seeding, folder: FolderInfo | None) -> StoredCrawl:
        """Create the crawl, or check that this run may go on with the one that is there."""
        config, directory, server = self._config, self.directory, backend.server
        name = self.name or (
            crawl_name(directory, private=not config.redis) if directory else backend.transient_name()
        )
        existing = await Admin(server).find(name)
        if folder and folder.records and (not existing or existing.id != folder.id):
            raise Refusal(
                f"{directory} holds a crawl that this Redis does not: name the one that ran it with "
                "`redis`, or use another folder"
            )
        if not existing:
            self._check_can_start(seeding)
        elif not config.resume and (unknown := await seeding.first_unknown_seed(server, existing)):
            raise Refusal(
                f"{directory} holds a crawl of other seeds than {unknown}: use another folder, "
                "or add `resume` to add these seeds to it"
            )
        if existing and existing.plugins and not config.plugins:
            self._plugins = seeding.plugins = self._plugins.with_names(existing.plugins)
        crawl, _ = await seeding.configure(
            server,
            name,
            drainer="owner" if directory else "transient",
            withhold_secrets=not config.redis,
        )
        self._plugins.check_against(crawl.options)
        return crawl

    async def _crawl(self, backend: Backend, crawl: StoredCrawl, seeding: Seeding) -> CrawlStatus:
        server = backend.server
        async with self._sink(server, crawl) as sink:
            await sink.open()
            self._on_open()
            self.server, self.name = server, crawl.name
            try:
                await seeding.add(server, crawl, self.stop)
                self.had_work = await self._let_it_go_on(server, crawl.name)
                if self.had_work:
                    await self._work(backend, crawl, sink)
                else:
                    self.is_written = await sink.run(asyncio.Event(), wait_for_disk=False)
                return await crawl_status(server, crawl.name)
            except NoSuchCrawl:
                raise Refusal(
                    f"Redis lost crawl {crawl.name} while it ran: its files are as they were"
                ) from None
            finally:
                self.server = None

    def _sink(self, server: RedisClient, crawl: StoredCrawl) -> Sink:
        config = self._config
        if self._plugins.store:
            store = self._wrap_store(self._plugins.store)
        else:
            directory = self.directory or DEFAULT_OUTPUT_DIR
            store = FolderStore(directory, compress=config.compress, rotate_bytes=config.rotate_bytes)
        return Sink(
            server,
            crawl.name,
            store,
            emitters=self._plugins.emitters,
            since=config.since,
            linger_seconds=self._linger_seconds,
        )

    async def _let_it_go_on(self, server: RedisClient, name: str) -> bool:
        """Resume a crawl that was paused or had failed. Returns whether it has work to do."""
        status = await crawl_status(server, name, domains=0)
        if status.status in ("paused", "failed") or self._config.resume:
            await Admin(server).control(name, "resume")
            status = await crawl_status(server, name, domains=0)
        return not status.ended

    async def _work(self, backend: Backend, crawl: StoredCrawl, sink: Sink) -> None:
        """Until the crawl has ended. On `stop` the workers drain, and then the sink writes what they did."""
        stop_workers, stop_sink = asyncio.Event(), asyncio.Event()
        secrets = {name: getattr(self._config, name) for name in crawl.withheld}
        setup = worker_setup(self._config, self._plugins, only_crawls=[crawl.name], secrets=secrets)
        if not self._config.redis:
            setup = dataclasses.replace(setup, run_key=os.urandom(32).hex())

        async def pass_on_stop() -> None:
            await self.stop.wait()
            stop_workers.set()

        async def run_workers() -> None:
            await backend.run_workers(setup, stop_workers)
            stop_sink.set()

        async with background(pass_on_stop()), task_group() as group:
            group.create_task(run_workers())
            self.is_written = await sink.run(stop_sink, wait_for_disk=False)
            stop_workers.set()
