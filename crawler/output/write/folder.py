"""The default Store: an output folder, written exactly once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawler.errors import Refusal, UsageError
from crawler.model.records import CrawlIdentity, Record
from crawler.output import disk
from crawler.output.layout import Layout
from crawler.output.state import FolderState
from crawler.output.write import ownership
from crawler.output.write.writer import FolderWriter

LOCK_FILE = ".sink.lock"


class FolderBusy(Refusal):
    """Another sink is writing to the folder."""


@dataclass(frozen=True, slots=True)
class FolderInfo:
    """Which crawl a folder holds. `records` counts the acknowledged pages, discards and sitemaps."""

    name: str
    id: str
    options: dict[str, Any]
    recrawl: bool
    records: int
    generation: int = 1


def describe(directory: Path) -> FolderInfo | None:
    """What checkpoint.json says, or None if there is none. It is safe while a sink is writing."""
    if (state := FolderState.load(directory)) is None:
        return None
    records = state.acknowledged.records
    return FolderInfo(state.name, state.id, state.options, state.recrawl, records, state.generation)


class FolderStore:
    """Writes one crawl to `directory`. With neither layout option, a used folder keeps its layout."""

    def __init__(self, directory: Path, *, compress: bool = False, rotate_bytes: int | None = None) -> None:
        if rotate_bytes is not None and not 0 < rotate_bytes < 2**63:
            raise UsageError("`rotate_bytes` must be a positive number of bytes")
        self.directory = Path(directory).absolute()
        self._compress, self._rotate_bytes = compress, rotate_bytes
        self._lock: int | None = None
        self._writer: FolderWriter | None = None

    def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        self.close(ended=False)
        if checkpoint is not None and not self.directory.exists():
            raise ownership.wrong_folder(self.directory, crawl)
        disk.make_directory(self.directory)
        try:
            self._lock = disk.lock(self.directory / LOCK_FILE)
        except BlockingIOError:
            raise FolderBusy(
                f"another sink is writing to {self.directory}: stop it first, or use another folder"
            ) from None
        try:
            layout = Layout.of(crawl, self._compress, self._rotate_bytes)
            self._writer = FolderWriter(self.directory, crawl, checkpoint, layout)
        except BaseException:
            self.close(ended=False)
            raise
        return self._writer.checkpoint()

    def write(self, records: Sequence[Record]) -> bytes:
        writer = self._open_writer()
        self._writer = None  # until the write succeeds: after a failure only `open` knows what is on disk
        writer.write(records)
        self._writer = writer
        return writer.checkpoint()

    def start_closing(self) -> None:
        """What is written from now on are a recrawl's closing records."""
        self._open_writer().start_closing()

    def acknowledge(self) -> None:
        self._open_writer().acknowledge()

    def close(self, *, ended: bool) -> None:
        writer, self._writer = self._writer, None
        try:
            if ended and writer:
                writer.end()
        finally:
            if self._lock is not None:
                disk.unlock(self._lock)
                self._lock = None

    def _open_writer(self) -> FolderWriter:
        if self._writer is None:
            raise RuntimeError("the store must be opened first, and again after a failure")
        return self._writer
