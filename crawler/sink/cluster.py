"""The cluster's sink: every crawl, each to its own folder or store."""

import asyncio
import contextlib
import logging
import os
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path

from crawler.errors import CrawlerError, NoSuchCrawl, Refusal
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.client import process_id
from crawler.frontier.cluster import HEARTBEAT_SECONDS, heartbeat
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.local.folder import locked
from crawler.output.write.folder import LOCK_FILE, FolderStore, describe
from crawler.output.write.switch import RefreshStore, is_switching, state_of, switch
from crawler.plugins.collection import Plugins
from crawler.sink.backoff import Backoff
from crawler.sink.crawl import CrawlReplaced, Sink
from crawler.sink.rest import Rest
from crawler.sink.store_thread import describe_error
from crawler.tasks import background, task_group

_POLL_SECONDS, _IDLE_SECONDS = 0.1, 0.2
_STOP_SECONDS = 4
log = logging.getLogger("crawler")


@dataclass(slots=True)
class _Fault:
    """Why a crawl is not being written, and when to try it again."""

    error: CrawlerError
    backoff: Backoff
    retry_at: float
    reported: bool


@dataclass(slots=True, kw_only=True)
class ClusterSink:
    """Runs a Sink for each crawl that has results. One that fails is tried again, and the others go on."""

    server: RedisClient
    directory: Path
    plugins: Plugins
    compress: bool = False
    rotate_bytes: int | None = None
    since: Path | None = None
    until_done: bool = False
    outlive_refusals: bool = False
    """Stay up even when every crawl has been refused, for a process that has other duties."""
    _writing: set[str] = field(default_factory=set, init=False)
    _unchecked: set[str] = field(default_factory=set, init=False)
    """`until_done` vouches for every folder, so it also opens the crawls that are already written."""
    _faults: dict[str, _Fault] = field(default_factory=dict, init=False)

    async def run(self, stop: asyncio.Event) -> None:
        """Write until `stop`, or with `until_done` until there are crawls and all are wholly stored."""
        busy = Refusal(f"another sink is writing to {self.directory}: stop it, or use another folder")
        with locked(self.directory, LOCK_FILE, busy):
            await self._check_redis_is_ours()
            if self.until_done:
                self._unchecked = set(await Admin(self.server).names())
            with contextlib.suppress(TimeoutError):  # what is left stays in Redis
                async with (
                    asyncio.timeout(None) as deadline,
                    background(self._send_heartbeats(), _expire_after_stop(deadline, stop)),
                ):
                    await self._write_crawls(stop)

    async def _check_redis_is_ours(self) -> None:
        if await self.server.redis.exists(keys.USED):
            return
        for folder in self.directory.iterdir():
            if folder.is_dir() and (info := describe(folder)) and info.records:
                raise Refusal(
                    f"Redis at {self.server} is empty, but {folder} holds a crawl: "
                    "name the Redis that ran it, or use another folder"
                )

    async def _send_heartbeats(self) -> None:
        """Keep this sink listed in `status`, and take it off the list when cancelled."""
        sink_id = process_id()
        about = {"role": "sink", "host": socket.gethostname(), "pid": os.getpid()}
        in_outage = False
        try:
            while True:
                try:
                    await heartbeat(self.server, sink_id, about)
                    in_outage = False
                except OUTAGE as error:
                    if not in_outage:
                        log.warning("waiting for Redis: %s", error)
                    in_outage = True
                await asyncio.sleep(HEARTBEAT_SECONDS)
        finally:
            with contextlib.suppress(TimeoutError, *OUTAGE):
                async with asyncio.timeout(1):
                    await heartbeat(self.server, sink_id, None)

    async def _write_crawls(self, stop: asyncio.Event) -> None:
        async with task_group() as group:
            while not stop.is_set():
                with contextlib.suppress(*OUTAGE):
                    await self._forget_deleted_crawls()
                    may_end = self.until_done or self._faults
                    crawl_count = await self.server.redis.zcard(keys.CRAWLS) if may_end else 0
                    for name in await self._crawls_to_start():
                        self._writing.add(name)
                        group.create_task(self._attempt(name, stop))
                    if self._is_finished(crawl_count):
                        return
                self._report_faults()  # only now, so that one which ends the process is said once
                await asyncio.sleep(_POLL_SECONDS if self._writing or self.until_done else _IDLE_SECONDS)

    async def _forget_deleted_crawls(self) -> None:
        if self._faults:
            for name in self._faults.keys() - set(await Admin(self.server).names()):
                del self._faults[name]

    async def _crawls_to_start(self) -> set[str]:
        undrained = {name.decode() for name in await self.server.redis.smembers(keys.UNDRAINED)}
        pausing = {name for name, fault in self._faults.items() if fault.retry_at > time.monotonic()}
        return (undrained | self._unchecked) - self._writing - pausing

    def _is_finished(self, crawl_count: int) -> bool:
        """Whether `until_done` has been met. Raises a crawl's error if there is no point in going on."""
        if self._writing or not crawl_count:
            return False
        errors = [fault.error for fault in self._faults.values()]
        refusals = [error for error in errors if isinstance(error, Refusal)]
        if len(refusals) >= crawl_count and not self.outlive_refusals:
            raise refusals[0]  # this is the wrong folder, or the wrong Redis
        if errors and self.until_done:
            raise errors[0]
        return self.until_done

    def _report_faults(self) -> None:
        for name, fault in self._faults.items():
            if not fault.reported:
                log.error("crawl %s is not being written: %s", name, fault.error)
                fault.reported = True

    async def _attempt(self, name: str, stop: asyncio.Event) -> None:
        """Write one crawl. Whatever goes wrong with it is noted as its fault, and not raised."""
        backoff = self._faults[name].backoff if name in self._faults else Backoff()
        try:
            await self._write_crawl(name, stop, backoff)
            self._unchecked.discard(name)
            self._faults.pop(name, None)
        except NoSuchCrawl:
            self._unchecked.discard(name)
            with contextlib.suppress(*OUTAGE):
                await self._check_redis_is_ours()
        except (CrawlReplaced, *OUTAGE):
            pass  # the next look at the crawls starts it again
        except CrawlerError as error:
            self._note_fault(name, error, backoff)
        except (Exception, SystemExit) as error:  # a plug-in's module may exit as it is imported
            log.debug("the sink of %s failed", name, exc_info=True)
            cause = CrawlerError(f"the sink of {name} failed with {describe_error(error)}")
            self._note_fault(name, cause, backoff)
        finally:
            self._writing.remove(name)

    def _note_fault(self, name: str, error: CrawlerError, backoff: Backoff) -> None:
        is_new = backoff.fail(error)
        self._faults[name] = _Fault(
            error, backoff, time.monotonic() + backoff.pause_seconds, reported=not is_new
        )

    async def _write_crawl(self, name: str, stop: asyncio.Event, backoff: Backoff) -> None:
        crawl = await Admin(self.server).get(name)
        if crawl.drainer != "sink":
            return
        plugins = self.plugins.for_crawl(crawl.plugins)
        folder, since = self.directory / name, self.since
        if is_switching(folder):
            await asyncio.to_thread(switch, folder)
        store = plugins.store_for_one_crawl()
        if crawl.since == str(folder.resolve()):  # a refresh
            is_over = state_of(folder).id == crawl.id
            store, since = FolderStore(folder) if is_over else RefreshStore(folder), folder
        store = store or FolderStore(folder, compress=self.compress, rotate_bytes=self.rotate_bytes)
        rest = None if self.until_done else Rest(self.server, name)
        async with Sink(
            self.server,
            name,
            store,
            emitters=plugins.emitters,
            since=since,
            backoff=backoff,
            rest=rest,
            crawl_id=crawl.id,
        ) as sink:
            await sink.run(stop, wait_for_disk=True)


async def _expire_after_stop(deadline: asyncio.Timeout, stop: asyncio.Event) -> None:
    await stop.wait()
    deadline.reschedule(asyncio.get_running_loop().time() + _STOP_SECONDS)
