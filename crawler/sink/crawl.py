"""The sink of one crawl: from its results stream to its store, exactly once.

Write and fsync, then record the store's checkpoint and trim the stream in one Redis step. After any
error, drop the batch and start up again: the store rolls back to the checkpoint that Redis holds,
which is the one that agrees with Redis's frontier.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from crawler import limits
from crawler.errors import CrawlerError, Refusal
from crawler.frontier.connection import OUTAGE, Connection, RedisClient
from crawler.frontier.fates import Fates
from crawler.frontier.given_seeds import kept_seeds
from crawler.frontier.results import ResultStream, SessionOver
from crawler.frontier.status import crawl_status
from crawler.model.records import CrawlIdentity, Record
from crawler.output.ending import note_ending
from crawler.output.write.folder import FolderStore
from crawler.plugins.protocols import EventEmitter, Store
from crawler.sink.backoff import Backoff
from crawler.sink.rest import Rest
from crawler.sink.store_thread import StoreThread, WriteFailed, describe_error

if TYPE_CHECKING:
    from crawler.sink.recrawl import RecrawlSession

_BATCH_BYTES = 16 * limits.MIB
_READ_BYTES = 2 * limits.MIB
_FIRST_READ_RECORDS = 8
_MOST_READ_RECORDS = 256
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 0.1
_OUTAGE_SECONDS = 0.25
_FLUSH_SECONDS = 10
_WRITE_ATTEMPTS = 4
log = logging.getLogger("crawler")


class CrawlReplaced(Refusal):
    """The crawl was deleted, and its name given to another, as a refresh does."""


class NullStore:
    """A Store that keeps nothing, for callers that only want the events."""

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
    """Records that were read from the stream and are not yet written."""

    records: list[Record] = field(default_factory=list)
    last_id: bytes = b""
    packed_bytes: int = 0
    unpacked_bytes: int = 0
    started_at: float = 0

    def add(self, record: Record, entry_id: bytes, packed_bytes: int) -> None:
        if not self.records:
            self.started_at = time.monotonic()
        self.records.append(record)
        self.last_id = entry_id
        self.packed_bytes += packed_bytes
        self.unpacked_bytes += sum(map(len, record.parts.values()))

    def is_full(self, most_records: int) -> bool:
        return len(self.records) >= most_records or self.unpacked_bytes >= _BATCH_BYTES


class Sink:
    """Writes one crawl's results to its store.

    `run` opens the store itself. Call `open` first to get a refusal before changing anything else.
    """

    def __init__(
        self,
        server: RedisClient,
        name: str,
        store: Store,
        *,
        emitters: Sequence[EventEmitter] = (),
        since: Path | None = None,
        linger_seconds: float = 0.5,
        backoff: Backoff | None = None,
        rest: Rest | None = None,
        crawl_id: str = "",
    ) -> None:
        """`crawl_id` is that of the crawl for which the store was chosen, if the caller knows it."""
        self._server = server
        self._name = name
        self._store = StoreThread(store)
        self._folder = store if isinstance(store, FolderStore) else None
        self._emitters = emitters
        self._previous_path = since
        self._linger_seconds = linger_seconds
        self._backoff = backoff or Backoff()
        self._rest = rest
        self._connection: Connection | None = None
        self._results: ResultStream | None = None
        self._recrawl: RecrawlSession | None = None
        self._crawl_id = crawl_id
        self._in_outage = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close_quietly()
        self._store.shutdown()

    async def open(self) -> ResultStream:
        """Start a session on the results stream, and bring the store to the checkpoint that Redis holds."""
        self._connection = await self._server.channel()
        await self._server.hello(self._connection)
        results = await ResultStream.attach(self._connection, self._name)
        if self._crawl_id and self._crawl_id != results.crawl_id:
            raise CrawlReplaced(
                f"Redis now holds another crawl named {self._name}: write it to another folder"
            )
        self._crawl_id = results.crawl_id
        if results.since:
            from crawler.sink.recrawl import RecrawlSession

            fates, path = Fates(self._connection, results), self._previous_path or Path(results.since)
            await fates.load()
            self._recrawl = RecrawlSession(results, fates, path, self._store)
        checkpoint = await self._store.open(await self._identity(results), results.checkpoint or None)
        self._results = results
        await results.commit(checkpoint)
        self._in_outage = False
        if self._rest:
            self._rest.note_opened()
        return results

    async def _identity(self, results: ResultStream) -> CrawlIdentity:
        return CrawlIdentity(
            self._name,
            results.crawl_id,
            results.options.public(),
            recrawl=bool(results.since),
            seeds=await kept_seeds(self._server, self._name) if self._folder else (),
            secrets=results.secrets,
            plugins=results.plugins,
        )

    async def run(self, stop: asyncio.Event, *, wait_for_disk: bool) -> bool:
        """Write until the crawl has ended, or until `stop` is set and what is there has been written.

        Returns whether it has ended and is wholly stored.
        An outage of Redis is waited out. So is a store that fails, with `wait_for_disk`. Without it
        the store gets a few attempts, and then WriteFailed is raised.
        """
        while True:
            try:
                results = self._results or await self.open()
                ended = await self._drain(results, stop)
                await self._close(ended=ended)
                return ended
            except WriteFailed as error:
                is_new = self._backoff.fail(error)
                if not wait_for_disk and (stop.is_set() or self._backoff.failures >= _WRITE_ATTEMPTS):
                    raise
                if is_new:
                    log.warning("the sink of %s is waiting: %s", self._name, error)
                pause_seconds = self._backoff.pause_seconds
            except (SessionOver, *OUTAGE) as error:
                if not wait_for_disk and "MISCONF" in str(error):
                    raise WriteFailed(f"Redis cannot write to its disk ({error})") from None
                if not self._in_outage and not isinstance(error, SessionOver):
                    log.warning("the sink of %s is waiting: %s", self._name, error)
                    self._in_outage = True
                pause_seconds = _OUTAGE_SECONDS
            await self._close_quietly()
            if await _stopped_within(stop, pause_seconds):
                return False

    async def _drain(self, results: ResultStream, stop: asyncio.Event) -> bool:
        """Write batch after batch. Returns True if the crawl has ended, and False at `stop` or to rest."""
        batch = _Batch()
        count = _FIRST_READ_RECORDS
        give_up_at = math.inf
        await self._store.acknowledge()  # the last session may have failed before it could
        acknowledged_at = time.monotonic()
        while time.monotonic() < give_up_at:
            stopping = stop.is_set()
            if stopping:
                give_up_at = min(give_up_at, time.monotonic() + _FLUSH_SECONDS)
            entries = await results.read(count, 0 if batch.records or stopping else _IDLE_SECONDS)
            async for record, entry_id, packed_bytes in self._records(entries):
                batch.add(record, entry_id, packed_bytes)
                if batch.is_full(results.options.checkpoint_every):
                    await self._write(batch, results)
                    batch = _Batch()
            caught_up = len(entries) < count
            if entries:
                largest = max(len(packed) for _, packed in entries)
                count = min(_READ_BYTES // max(largest, 1) + 1, _MOST_READ_RECORDS)
            if batch.records:
                lingered = time.monotonic() - batch.started_at >= self._linger_seconds
                if lingered or (caught_up and (stopping or await results.has_ended())):
                    await self._write(batch, results)
                    batch = _Batch()
            if not caught_up:
                continue
            if batch.records:
                await asyncio.sleep(_POLL_SECONDS)
            elif await results.drained():
                if self._recrawl and self._recrawl.needs_closing:
                    await self._write_closing(self._recrawl, results)
                return True
            elif stopping or (self._rest and await self._rest.is_due()):
                break
            elif time.monotonic() - acknowledged_at >= 1:
                acknowledged_at = time.monotonic()
                await self._store.acknowledge()
        return False

    async def _records(self, entries: list[tuple[bytes, bytes]]) -> AsyncIterator[tuple[Record, bytes, int]]:
        """Each stream entry's record as the store is to have it, with the entry's id and size."""
        if not (self._recrawl and entries):
            for entry_id, packed in entries:
                yield self._unpack(entry_id, packed), entry_id, len(packed)
            return
        if self._recrawl.is_closed:
            await self._recrawl.take_back_closing()
            raise SessionOver("the recrawl goes on, so the store must drop its closing records")
        sources = iter(entries)
        async for record in self._recrawl.completed(self._unpack(*entry) for entry in entries):
            entry_id, packed = next(sources)
            yield record, entry_id, len(packed)

    def _unpack(self, entry_id: bytes, packed: bytes) -> Record:
        try:
            return Record.unpack(packed)
        except Exception as error:
            raise CrawlerError(
                f"entry {entry_id.decode()} in the results of crawl {self._name} is not a record that this "
                f"release can read ({describe_error(error)})"
            ) from error

    async def _write_closing(self, recrawl: "RecrawlSession", results: ResultStream) -> None:
        """Write a recrawl's removals and stale pages. They have one checkpoint, so none or all count."""
        checkpoint, counts = results.checkpoint, Counter[str]()
        async for records in recrawl.closing_batches():
            if self._folder and not counts:
                await self._store.call(self._folder.start_closing)
            checkpoint = await self._store.write(records)
            counts.update(record.kind for record in records)
            await self._emit(records)
        await recrawl.fates.commit_closing(checkpoint, stale=counts["page"], removed=counts["removal"])
        await self._store.acknowledge()

    async def _write(self, batch: _Batch, results: ResultStream) -> None:
        if self._rest:
            self._rest.note_busy()
        checkpoint = await self._store.write(batch.records)
        if self._recrawl:
            await self._recrawl.note(batch.records)
        await results.commit(checkpoint, batch.last_id, batch.packed_bytes)
        try:
            await self._store.acknowledge()
        except WriteFailed:
            await self._emit(batch.records)  # Redis has let go of them, so they will not come again
            raise
        await self._emit(batch.records)
        if self._backoff.failures:
            log.info("crawl %s is being written again", self._name)
            self._backoff.reset()

    async def _emit(self, records: Sequence[Record]) -> None:
        for emitter in self._emitters:
            try:
                await emitter.emit(self._name, records)
            except (Exception, SystemExit):
                log.exception(
                    "an event emitter of %s failed; its records are stored all the same", self._name
                )

    async def _close(self, *, ended: bool) -> None:
        results, self._results = self._results, None
        try:
            if results:
                await self._store.close(ended=ended)
                if ended and self._folder:
                    status = await crawl_status(self._server, self._name, domains=0)
                    await self._store.call(
                        partial(note_ending, self._folder.directory, status.incomplete_reason)
                    )
                if ended:
                    await results.drained(closed=True)
        finally:
            if self._connection:
                await self._connection.aclose()
            if self._recrawl:
                await self._recrawl.close()

    async def _close_quietly(self) -> None:
        """Close after an error. That error is the one to report, not a second one from closing."""
        with contextlib.suppress(CrawlerError, *OUTAGE):
            await self._close(ended=False)


async def _stopped_within(stop: asyncio.Event, seconds: float) -> bool:
    """Sleep, but wake as soon as `stop` is set. Returns whether it is."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await stop.wait()
    return stop.is_set()
