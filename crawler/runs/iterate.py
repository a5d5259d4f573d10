"""The records behind the library's `crawl`, handed over one at a time."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, Iterator, Sequence
from pathlib import Path

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Record
from crawler.output.write.folder import describe
from crawler.plugins.collection import Plugins
from crawler.plugins.protocols import Store
from crawler.runs.crawl import CrawlRun
from crawler.runs.owed_pages import OwedPages
from crawler.runs.receipts import PageReceipts
from crawler.runs.requirements import check_machine
from crawler.runs.transient import Incomplete, caller_with_worker, raise_if_failed
from crawler.sink.crawl import NullStore

log = logging.getLogger("crawler")


def stored_pages(config: Config, plugins: Plugins) -> AsyncGenerator[Record]:
    """Crawl, and yield each page's record. Closing the generator stops the crawl."""
    needs_sink = config.output_dir or config.since or plugins.store or plugins.emitters
    if needs_sink or config.workers or config.resume:
        return _SinkReader(config, plugins).pages()
    return _transient_pages(config, plugins)


def _report_ending(status: CrawlStatus) -> None:
    raise_if_failed(status)
    if status.incomplete:
        raise Incomplete(status)
    if not status.pages:
        log.warning("no seed gave a page: %s", status.why_no_pages)


def _report_transient_ending(status: CrawlStatus) -> None:
    _report_ending(status)
    for message in status.idle_filters:
        log.warning("%s", message)


async def _transient_pages(config: Config, plugins: Plugins) -> AsyncGenerator[Record]:
    check_machine(config)
    async with (
        caller_with_worker(config, plugins) as caller,
        contextlib.aclosing(caller.records(config, on_end=_report_transient_ending)) as records,
    ):
        async for record in records:
            if record.kind == "page":
                yield record


class _SinkReader:
    """Runs a whole crawl, and passes on what its sink has made durable. A slow caller holds the sink back.

    With a folder, a page gets its receipt when the caller asks for the next. So the page that was in
    hand at a break, an error or a kill comes again in the next call, with all that were stored after it.
    """

    def __init__(self, config: Config, plugins: Plugins) -> None:
        plugins = plugins.with_object("emitter", self)
        self._directory = config.output_dir.resolve() if config.output_dir else None
        if not (plugins.store or config.output_dir):
            plugins = plugins.with_object("store", NullStore())
        self._run = CrawlRun(
            config, plugins, linger_seconds=0.05, on_open=self._open_receipts, wrap_store=self._wrap_store
        )
        self._batches: asyncio.Queue[Iterator[Record]] = asyncio.Queue(1)
        self._receipts: PageReceipts | OwedPages | None = None
        self._caller_has_page = False

    async def emit(self, crawl: str, records: Sequence[Record]) -> None:
        await self._batches.put(record for record in records if record.kind == "page")

    def _wrap_store(self, store: Store) -> Store:
        if not self._directory:
            return store
        self._receipts = OwedPages(store, self._directory)
        return self._receipts

    def _open_receipts(self) -> None:
        """The folder is now this run's, and nothing new has been written to it."""
        if not self._directory:
            return
        if not self._receipts and (folder := describe(self._directory)):
            self._receipts = PageReceipts(self._directory, folder.id)
        if self._receipts:
            _readers[self._directory] = self
            self._batches.put_nowait(self._receipts.pages_owed())

    async def pages(self) -> AsyncGenerator[Record]:
        await self._take_over_folder()
        self._running = asyncio.create_task(self._run.run())
        try:
            async with contextlib.aclosing(self._all_batches()) as batches:
                async for batch in batches:
                    for record in batch:
                        self._caller_has_page = True
                        yield record
                        self._caller_has_page = False
                        self._acknowledge(record)
            _report_ending(self._running.result())
        finally:
            await self._stop()

    def _acknowledge(self, record: Record) -> None:
        if self._directory and _readers.get(self._directory) is not self:
            raise CrawlerError(f"a later call has taken over the crawl in {self._directory}")
        if self._receipts:
            self._receipts.add(record.url)

    async def _all_batches(self) -> AsyncGenerator[Iterator[Record]]:
        while not (self._running.done() and self._batches.empty()):
            next_batch = asyncio.create_task(self._batches.get())
            try:
                await asyncio.wait([self._running, next_batch], return_when=asyncio.FIRST_COMPLETED)
            finally:
                next_batch.cancel()
            if next_batch.done():
                yield next_batch.result()
        # If Redis's reply to a checkpoint is lost, the sink has stored a batch that it never passed on.
        if self._receipts and self._receipts.owes_any(self._running.result().pages):
            yield self._receipts.pages_owed()

    async def _take_over_folder(self) -> None:
        """Stop an earlier call that was left by `break`. Python closes it late, or never if it is kept."""
        earlier = _readers.get(self._directory) if self._directory else None
        if earlier and earlier._caller_has_page and earlier._running.get_loop() is asyncio.get_running_loop():
            await earlier._stop()

    async def _stop(self) -> None:
        if not self._running.cancelling():  # a second cancellation would cut its clean-up short
            self._running.cancel()
        await asyncio.wait([self._running])
        if not self._running.cancelled():
            self._running.exception()  # raised already, unless the caller had left
        if isinstance(self._receipts, PageReceipts):
            self._receipts.close()
        if self._directory and _readers.get(self._directory) is self:
            del _readers[self._directory]


_readers: dict[Path, _SinkReader] = {}
"""The call that has each folder."""
