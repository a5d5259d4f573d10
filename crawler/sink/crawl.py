"""The sink of one crawl: from its results stream to its store, exactly once.

Write and fsync, then record the store's checkpoint and trim the stream in one Redis step. After any
error, drop the batch and start up again: the store rolls back to the checkpoint that Redis holds,
which is the one that agrees with Redis's frontier.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from crawler import limits
from crawler.errors import CrawlerError, Refusal
from crawler.frontier.connection import OUTAGE, Connection, RedisClient
from crawler.frontier.results import Results, SessionOver
from crawler.model.records import CrawlIdentity, Record
from crawler.plugins.protocols import EventEmitter, Store

if TYPE_CHECKING:
    from crawler.output.read.previous import PreviousFolder

_BATCH_BYTES, _READ_BYTES, _READ_RECORDS = 16 * limits.MIB, 2 * limits.MIB, 256
_POLL_SECONDS, _IDLE_SECONDS, _FLUSH_SECONDS = 0.02, 0.1, 10
_MENDABLE = "nothing is lost, and the crawl can go on once that is mended"
log = logging.getLogger("crawler")
T = TypeVar("T")


class WriteFailed(CrawlerError):
    """The store could not write. Nothing is lost: the records are still in Redis."""


class NullStore:
    """For callers that only want the events."""

    def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        return b"-"

    def write(self, records: Sequence[Record]) -> bytes:
        return b"-"

    def acknowledge(self) -> None:
        pass

    def close(self, *, ended: bool) -> None:
        pass


@dataclass(slots=True)
class _Batch:
    records: list[Record] = field(default_factory=list)
    last_id: bytes = b""
    packed_bytes: int = 0
    size: int = 0
    started_at: float = 0


class Sink:
    """`run` opens the store itself. Call `open` first to get a refusal before changing anything else."""

    def __init__(
        self,
        server: RedisClient,
        name: str,
        store: Store,
        *,
        emitter: EventEmitter | None = None,
        since: Path | None = None,
        linger_seconds: float = 0.5,
    ) -> None:
        self._server, self._name, self._store, self._emitter = server, name, store, emitter
        self._since, self._linger = since, linger_seconds
        self._thread = ThreadPoolExecutor(1, "crawler-store")
        self._channel: Connection | None = None
        self._results: Results | None = None
        self._earlier: PreviousFolder | None = None
        self._crawl_id = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()
        self._thread.shutdown(wait=False)

    async def _in_store(self, action: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, action)
        except OSError as error:
            where = error.filename or getattr(self._store, "directory", "the store")
            raise WriteFailed(f"cannot write to {where}: {error.strerror or error}; {_MENDABLE}") from error

    async def open(self) -> Results:
        self._channel = await self._server.channel()
        await self._server.hello()
        results = await Results.attach(self._channel, self._name)
        if self._crawl_id and self._crawl_id != results.crawl_id:
            raise Refusal(f"Redis now holds another crawl named {self._name}: write it to another folder")
        self._crawl_id = results.crawl_id
        identity = CrawlIdentity(self._name, results.crawl_id, results.options.public(), bool(results.since))
        checkpoint = await self._in_store(lambda: self._store.open(identity, results.checkpoint or None))
        self._results = results
        await results.commit(checkpoint)
        return results

    async def _close(self, *, ended: bool = False) -> None:
        results, self._results = self._results, None
        try:
            if results:
                await self._in_store(lambda: self._store.close(ended=ended))
            if results and ended:
                await results.drained(closed=True)
        finally:
            if self._earlier:
                await self._in_store(self._earlier.close)
            if self._channel:
                await self._channel.aclose()

    async def run(self, stop: asyncio.Event, *, wait_for_disk: bool) -> None:
        """Until the crawl has ended and is written, or until `stop` and what is there has been written."""
        passing = (*OUTAGE, WriteFailed) if wait_for_disk else OUTAGE
        complaint = None
        while True:
            try:
                results = self._results or await self.open()
                await self._close(ended=await self._drain(results, stop))
                return
            except passing as error:
                if not wait_for_disk and "MISCONF" in str(error):
                    raise WriteFailed(f"Redis cannot write to its disk ({error}); {_MENDABLE}") from None
                if complaint is not type(error) and not isinstance(error, SessionOver):
                    log.warning("the sink of %s is waiting: %s", self._name, error)
                complaint = type(error)
                with contextlib.suppress(*passing):
                    await self._close()
                if stop.is_set():
                    return
                await asyncio.sleep(2 if isinstance(error, WriteFailed) else 0.25)

    async def _drain(self, results: Results, stop: asyncio.Event) -> bool:
        """Returns whether the crawl has ended."""
        batch, count, give_up_at, ticked_at = _Batch(), 8, float("inf"), time.monotonic()
        while time.monotonic() < give_up_at:
            stopping = stop.is_set()
            if stopping:
                give_up_at = min(give_up_at, time.monotonic() + _FLUSH_SECONDS)
            entries = await results.read(count, 0 if batch.records or stopping else _IDLE_SECONDS)
            for entry_id, packed in entries:
                await self._gather(batch, entry_id, packed, results)
                if len(batch.records) >= results.options.checkpoint_every or batch.size >= _BATCH_BYTES:
                    batch = await self._write(batch, results)
            caught_up = len(entries) < count
            if entries:
                count = min(_READ_BYTES // max(len(packed) for _, packed in entries) + 1, _READ_RECORDS)
            lingered = time.monotonic() - batch.started_at >= self._linger
            if batch.records and (lingered or (caught_up and (stopping or await results.has_ended()))):
                batch = await self._write(batch, results)
            if not caught_up:
                continue
            if batch.records:
                await asyncio.sleep(_POLL_SECONDS)
            elif await results.drained():
                return True
            elif stopping:
                break
            elif time.monotonic() - ticked_at >= 1:
                ticked_at = time.monotonic()
                await self._in_store(self._store.acknowledge)
        return False

    async def _gather(self, batch: _Batch, entry_id: bytes, packed: bytes, results: Results) -> None:
        record = Record.unpack(packed)
        if "carry" in record.parts:
            record = await self._in_store(lambda: self._carry(record, results))
        if not batch.records:
            batch.started_at = time.monotonic()
        batch.records.append(record)
        batch.last_id = entry_id
        batch.packed_bytes += len(packed)
        batch.size += sum(map(len, record.parts.values()))

    def _carry(self, record: Record, results: Results) -> Record:
        from crawler.output.read.previous import PreviousFolder

        if not self._earlier:
            folder = self._since or Path(results.since or "")
            if not folder.is_dir():
                raise Refusal(
                    f"crawl {self._name} needs its --since folder, {folder}: name it with sink --since"
                )
            self._earlier = PreviousFolder(folder, warc="warc" in results.options.formats)
        return self._earlier.carry(record)

    async def _write(self, batch: _Batch, results: Results) -> _Batch:
        checkpoint = await self._in_store(lambda: self._store.write(batch.records))
        await results.commit(checkpoint, batch.last_id, batch.packed_bytes)
        await self._in_store(self._store.acknowledge)
        if self._emitter:
            try:
                await self._emitter.emit(self._name, batch.records)
            except Exception:
                log.exception("the event emitter failed; the records are stored all the same")
        return _Batch()
