"""The default Store: an output folder, written exactly once."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

import orjson

from crawler.errors import Refusal, UsageError
from crawler.model.records import CrawlIdentity, Record
from crawler.output import disk
from crawler.output.bodies import save_bodies
from crawler.output.layout import Layout
from crawler.output.state import Mark, State, Tail
from crawler.output.write import ownership, rollback, verify
from crawler.output.write.encoder import Encoder, Growth
from crawler.output.write.held import without_held

LOCK_FILE = ".sink.lock"
SETTLE_SECONDS = 3.0
"""How long Redis must have held a checkpoint before a crash cannot lose it. `everysec` risks two."""
_HEAD_BYTES = 128


class FolderBusy(Refusal):
    """Another sink is writing to the folder."""


@dataclass(frozen=True, slots=True)
class FolderInfo:
    """Whose a folder is. `records` counts the acknowledged pages, discards and sitemaps."""

    name: str
    id: str
    options: dict[str, Any]
    recrawl: bool
    records: int


def describe(directory: Path) -> FolderInfo | None:
    """What checkpoint.json says, or None if there is none. It is safe while a sink is writing."""
    if (state := State.load(directory)) is None:
        return None
    return FolderInfo(state.name, state.id, state.options, state.recrawl, state.acknowledged.records)


class FolderStore:
    """Writes one crawl to `directory`. With neither layout option, a used folder keeps its layout."""

    def __init__(self, directory: Path, *, compress: bool = False, rotate_bytes: int | None = None) -> None:
        if rotate_bytes is not None and not 0 < rotate_bytes < 2**63:
            raise UsageError("--rotate-bytes must be a positive number of bytes")
        self.directory = Path(directory).absolute()
        self._compress, self._rotate_bytes = compress, rotate_bytes
        self._lock: int | None = None
        self._writer: _Writer | None = None

    def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        self.close(ended=False)
        if checkpoint is not None and not self.directory.exists():
            raise ownership.elsewhere(self.directory, crawl)
        disk.make_directory(self.directory)
        try:
            self._lock = disk.lock(self.directory / LOCK_FILE)
        except BlockingIOError:
            raise FolderBusy(
                f"another sink is writing to {self.directory}: stop it first, or use another folder"
            ) from None
        try:
            layout = Layout.of(crawl, self._compress, self._rotate_bytes)
            self._writer = _Writer(self.directory, crawl, checkpoint, layout)
        except BaseException:
            self.close(ended=False)
            raise
        return self._writer.checkpoint()

    def write(self, records: Sequence[Record]) -> bytes:
        writer, self._writer = self._open_writer(), None  # after a failure only `open` knows what is on disk
        writer.write(records)
        self._writer = writer
        return writer.checkpoint()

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

    def _open_writer(self) -> "_Writer":
        if self._writer is None:
            raise RuntimeError("the store must be opened first, and again after a failure")
        return self._writer


class _Writer:
    """A locked folder, from one `open` until the next failure or `close`."""

    def __init__(
        self, directory: Path, crawl: CrawlIdentity, checkpoint: bytes | None, asked: Layout
    ) -> None:
        self._directory = directory
        state, wanted = ownership.claim(directory, State.load(directory), crawl, checkpoint, asked)
        self._state, hashers = rollback.roll_back(directory, state, wanted)
        self._stamps = {name: verify.stamp(directory / name) for name in self._state.files}
        self._encoder = Encoder(state.layout, self._state.acknowledged, hashers)
        self._settling: deque[tuple[float, Mark]] = deque()
        """The starts of parts, each with the time when Redis was first known to be past it."""
        self.write([])  # creates the files of a new folder
        self._state = replace(self._state, acknowledged=self._encoder.mark)
        if self._state != State.load(directory):  # opening a folder that is in order changes nothing
            self._state.save(directory)

    def checkpoint(self) -> bytes:
        return orjson.dumps(self._encoder.mark)

    def write(self, records: Sequence[Record]) -> None:
        state, directory = self._state, self._directory
        if state.held:
            records = without_held(directory, records)
        if not (growth := self._encoder.encode(records)):
            return
        for name in growth:
            verify.check_unedited(directory / name, state.files.get(name), self._stamps.get(name))
        save_bodies(directory, records)
        tails = {name: Tail(each.end, _head(each.pieces)) for name, each in growth.items()}
        state = replace(state, used=state.used or bool(records))
        replace(state, tails=tails).save(directory)
        self._append(growth)
        self._state = replace(state, files=state.files | {name: each.end for name, each in growth.items()})

    def _append(self, growth: dict[str, Growth]) -> None:
        known = self._state.files
        try:
            for name, each in growth.items():
                disk.append(self._directory / name, each.pieces)
                self._stamps[name] = verify.stamp(self._directory / name)
        except OSError:
            for name in growth:  # a full disk may last for hours: leave no torn line meanwhile
                with suppress(OSError):
                    if name in known:
                        disk.truncate(self._directory / name, known[name].size)
                    else:
                        (self._directory / name).unlink()
            raise
        if growth.keys() - known.keys():
            disk.sync_directory(self._directory)

    def acknowledge(self) -> None:
        mark, now = self._encoder.mark, monotonic()
        if mark != self._state.acknowledged:
            state = replace(self._state, acknowledged=mark)
            state.save(self._directory, durable=False)  # the state it replaces announces the same bytes
            self._state = state
        if mark.part > (self._settling[-1][1] if self._settling else self._state.base).part:
            self._settling.append((now, mark.start()))
        settled = None
        while self._settling and now - self._settling[0][0] >= SETTLE_SECONDS:
            settled = self._settling.popleft()[1]
        if settled:
            self._finish_before(settled)

    def end(self) -> None:
        self.acknowledge()
        mark = self._encoder.mark
        base = mark.sealed() if mark.files else mark
        if self._state.layout.numbered and base != self._state.base:
            self._state = replace(self._state, acknowledged=base)
            self._finish_before(base)

    def _finish_before(self, base: Mark) -> None:
        """Give the parts before `base` their finished names."""
        state = replace(self._state, base=base)
        renames = rollback.renames_due(self._directory, state, list(state.files))
        for name in renames:
            verify.check_unedited(self._directory / name, state.files[name], self._stamps.pop(name, None))
        state = replace(
            state, files={name: each for name, each in state.files.items() if name not in renames}
        )
        state.save(self._directory)  # first: once renamed, a part may be shipped at any moment
        self._state = state
        rollback.rename(self._directory, renames)


def _head(pieces: list[bytes]) -> str:
    return b"".join(piece[:_HEAD_BYTES] for piece in pieces[:3])[:_HEAD_BYTES].hex()
