"""What the sink does for a recrawl alone: comparing its records, and noting their fates."""

from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from pathlib import Path

from crawler import limits
from crawler.errors import Refusal
from crawler.frontier.fates import Fates
from crawler.frontier.results import ResultStream
from crawler.model.records import Record
from crawler.output.layout import WARC
from crawler.output.read.previous import PreviousFolder
from crawler.sink.closing import Closing
from crawler.sink.comparison import Comparison, fates_of
from crawler.sink.store_thread import StoreThread

_CLOSING_BATCH_BYTES = 8 * limits.MIB


class RecrawlSession:
    """One session of a recrawl's sink. The previous folder is opened only when a record needs it."""

    def __init__(self, results: ResultStream, fates: Fates, previous_path: Path, thread: StoreThread) -> None:
        self.fates = fates
        self._results, self._path, self._thread = results, previous_path, thread
        self._comparison: Comparison | None = None

    @property
    def is_closed(self) -> bool:
        """Whether the store holds the closing records."""
        return self.fates.before_closing is not None

    @property
    def needs_closing(self) -> bool:
        return self.fates.are_complete and not self.is_closed

    async def completed(self, records: Iterator[Record]) -> AsyncIterator[Record]:
        """The records in the same order, as the store is to have them."""
        comparison = await self._open()
        while some := await self._thread.call(partial(comparison.complete_some, records)):
            for record in some:
                yield record

    async def note(self, records: Sequence[Record]) -> None:
        """Call this before the records' checkpoint. If that is lost they come again, with the same fates."""
        options = self._results.options
        await self.fates.note([fate for record in records for fate in fates_of(record, options)])

    async def closing_batches(self) -> AsyncIterator[list[Record]]:
        closing = Closing((await self._open()).previous, self.fates, self._results.options, self._thread)
        batch, size = [], 0
        async for record in closing.records():
            batch.append(record)
            size += sum(map(len, record.parts.values()))
            if size >= _CLOSING_BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    async def take_back_closing(self) -> None:
        await self._open()  # without the previous folder, they could not be written again
        await self.fates.take_back_closing()

    async def close(self) -> None:
        if self._comparison:
            await self._thread.call(self._comparison.previous.close)

    async def _open(self) -> Comparison:
        if self._comparison is None:
            self._comparison = await self._thread.call(self._compare_with_previous)
            if state := self._comparison.previous.state:
                await self.fates.note_previous_id(state.id)
        return self._comparison

    def _compare_with_previous(self) -> Comparison:
        name, options = self._results.name, self._results.options
        if not self._path.is_dir():
            raise Refusal(
                f"crawl {name} needs its previous folder, {self._path}: name it with the sink's `since`"
            )
        previous = PreviousFolder(self._path, warc=WARC in options.formats)
        if previous.state and previous.state.id == self._results.crawl_id:
            raise Refusal(f"the refresh of {self._path} is over and cannot go on: refresh it again")
        if previous.state and self.fates.previous_id not in (None, previous.state.id.encode()):
            raise Refusal(
                f"`since`: {self._path} is no longer the folder that crawl {name} began with: "
                "restore that folder, or start a new crawl"
            )
        return Comparison(previous, options, removes_at_once=not self.fates.are_complete)
