"""Refreshing a folder: a recrawl whose files then take the place of the folder's own."""

import asyncio
import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawler.config import DEFAULT_REDIS, Config
from crawler.errors import Refusal, UsageError
from crawler.frontier import listing
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.local.folder import STATE_DIR, busy, holding, locked
from crawler.output.state import FolderState
from crawler.output.write import switch
from crawler.output.write.folder import LOCK_FILE, describe
from crawler.plugins.collection import Plugins
from crawler.runs.crawl import CrawlRun
from crawler.runs.seeding import Seeding
from crawler.runs.wiring import open_backend

FIXED_BY_THE_FOLDER = ("output_dir", "since", "compress", "rotate_bytes", "resume", "retry_failed")
"""The fields of Config that a refresh does not take."""
_POLL_SECONDS = 0.1


def _with(config: Config, values: Mapping[str, Any]) -> Config:
    return Config.parse({name: getattr(config, name) for name in config.model_fields_set} | dict(values))


async def start_refresh(
    server: RedisClient, name: str, folder: Path, config: Config | None = None, *, trust: bool = False
) -> StoredCrawl:
    """Start refreshing a cluster's crawl, which its sink wrote to `folder`. Returns once the seeds are in.

    A recrawl of the same name, account and secrets takes the crawl's place in Redis, under the options that
    `config` names. The workers and the sink do the rest, and then the folder has the id of the returned
    crawl. If a refresh is under way, that one goes on. `trust` is as for Seeding.
    """
    admin, state = Admin(server), switch.state_of(folder)
    before = await admin.find(name)
    config = _with(config or Config.parse({}), {"since": folder})
    if before:
        unnamed = set(state.secrets) - config.model_fields_set
        config = _with(config, {secret: getattr(before.options, secret) for secret in unnamed})
    seeding = Seeding(config, trust=trust, plugins=Plugins.load(config.plugins))
    is_under_way = before and before.id != state.id and before.since == str(folder.resolve())
    if not is_under_way:
        seeding.inherit()
        switch.check_names_are_free(folder, state)
        await _delete_ended(server, before, folder, state)
    crawl, _ = await seeding.configure(server, name, account=before.account if before else None)
    await seeding.add(server, crawl)
    return crawl


async def _delete_ended(
    server: RedisClient, crawl: StoredCrawl | None, folder: Path, state: FolderState
) -> None:
    """Free the name of the crawl that wrote the folder."""
    if crawl is None:
        return
    if crawl.id != state.id:
        raise Refusal(
            f"{folder} was not written by this Redis's crawl {crawl.name}: name its own with `redis`"
        )
    is_written = crawl.drainer != "sink" or await listing.is_drained(server, crawl.name)
    if not (is_written and (await crawl_status(server, crawl.name, domains=0)).ended):
        raise Refusal(f"crawl {crawl.name} has not ended: let it end, or cancel it, before a refresh")
    await Admin(server).delete(crawl.name)


class RefreshRun:
    """One run of a refresh. It goes on with one that was interrupted. Its attributes are as CrawlRun's."""

    def __init__(
        self, directory: Path, config: Config, plugins: Plugins, stop: asyncio.Event | None = None
    ) -> None:
        if fixed := sorted(config.model_fields_set.intersection(FIXED_BY_THE_FOLDER)):
            raise UsageError(f"a refresh does not take `{fixed[0]}`: leave it out")
        if plugins.store:
            raise UsageError("a refresh writes to its folder, so it takes no Store plug-in")
        self.directory = directory
        self.had_work = True
        self.is_written = False
        self.stop = stop or asyncio.Event()
        self.name = switch.state_of(directory).name
        self._config, self._plugins = config, plugins
        self._crawl: CrawlRun | None = None
        self._cluster: RedisClient | None = None

    @property
    def server(self) -> RedisClient | None:
        return self._crawl.server if self._crawl else self._cluster

    async def run(self) -> CrawlStatus:
        directory = self.directory
        is_private = (directory / STATE_DIR).is_dir() or (
            switch.next_generation(directory) / STATE_DIR
        ).is_dir()
        if not is_private and _is_a_sinks_folder(directory.resolve().parent):
            return await self._run_in_cluster()
        redis = None if is_private else self._config.redis
        with holding(directory), locked(directory, LOCK_FILE, busy(directory)):
            if switch.is_switching(directory):
                await self._switch()
                async with open_backend(redis, directory=directory) as backend:
                    return await crawl_status(backend.server, self.name)
            status = await self._recrawl(redis)
            if self._crawl and self._crawl.is_written and status.status != "failed":
                await self._switch()
            return status

    async def _switch(self) -> None:
        await asyncio.to_thread(switch.switch, self.directory)
        self.is_written = True

    async def _recrawl(self, redis: str | None) -> CrawlStatus:
        directory = self.directory
        state = switch.state_of(directory)
        switch.check_names_are_free(directory, state)
        own = {
            "redis": redis,
            "since": directory,
            "output_dir": switch.next_generation(directory),
            "compress": state.layout.compress,
            "rotate_bytes": state.layout.rotate_bytes,
        }
        config = _with(self._config, own)
        if redis and not describe(switch.next_generation(directory)):
            Seeding(config).inherit()  # to refuse what can be refused while the crawl is still there
            async with RedisClient(redis) as server:
                before = await Admin(server).find(self.name)
                if before and before.id == state.id:
                    await Admin(server).delete(self.name)
        self._crawl = CrawlRun(config, self._plugins, name=self.name)
        self._crawl.stop = self.stop
        return await self._crawl.run()

    async def _run_in_cluster(self) -> CrawlStatus:
        """Start the refresh, and wait until the cluster's sink has switched to it."""
        async with RedisClient(self._config.redis or DEFAULT_REDIS) as server:
            crawl = await start_refresh(server, self.name, self.directory, self._config, trust=True)
            self._cluster = server
            try:
                while not (self.stop.is_set() or self.is_written):
                    await asyncio.sleep(_POLL_SECONDS)
                    with contextlib.suppress(*OUTAGE):
                        await Admin(server).get(self.name)  # it may have been deleted
                    has_switched = switch.state_of(self.directory).id == crawl.id
                    self.is_written = has_switched and not switch.is_switching(self.directory)
                return await crawl_status(server, self.name)
            finally:
                self._cluster = None


def _is_a_sinks_folder(directory: Path) -> bool:
    """Whether a cluster's sink keeps a folder for each crawl here."""
    return (directory / LOCK_FILE).exists() and describe(directory) is None
