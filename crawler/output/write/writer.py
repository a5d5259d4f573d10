"""Appends batches to a folder's files, and gives full parts their finished names."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

import orjson

from crawler.model.records import CrawlIdentity, Record
from crawler.output import disk
from crawler.output.bodies import save_bodies
from crawler.output.layout import Layout
from crawler.output.state import Checkpoint, FolderState, Tail
from crawler.output.write import ownership, rollback, verify
from crawler.output.write.encoder import Append, Encoder
from crawler.output.write.held import without_held

SETTLE_SECONDS = 3.0
"""How long Redis must have held a checkpoint before a crash cannot lose it. `everysec` risks two."""
_HEAD_BYTES = 128


class FolderWriter:
    """A locked folder, from one `open` until the next failure or `close`."""

    def __init__(self, directory: Path, crawl: CrawlIdentity, in_redis: bytes | None, asked: Layout) -> None:
        self._directory = directory
        state, wanted = ownership.take_folder(directory, FolderState.load(directory), crawl, in_redis, asked)
        self._state, hashers = rollback.roll_back(directory, state, wanted)
        self._stamps = {name: verify.stamp(directory / name) for name in self._state.files}
        self._encoder = Encoder(state.layout, self._state.acknowledged, hashers)
        self._settling: deque[tuple[float, Checkpoint]] = deque()
        """The starts of parts, each with the time when Redis was first known to be past it."""
        self.write([])  # creates the files of a new folder
        self._state = replace(self._state, acknowledged=self._encoder.checkpoint)
        if self._state != FolderState.load(directory):  # opening a folder that is in order changes nothing
            self._state.save(directory)

    def checkpoint(self) -> bytes:
        return orjson.dumps(self._encoder.checkpoint)

    def write(self, records: Sequence[Record]) -> None:
        """Announce a batch in checkpoint.json, then append it to the files."""
        state, directory = self._state, self._directory
        if state.held:
            records = without_held(directory, records)
        if not (appends := self._encoder.encode(records)):
            return
        for name in appends:
            verify.check_unedited(directory / name, state.files.get(name), self._stamps.get(name))
        save_bodies(directory, records)
        tails = {name: Tail(each.end, _head(each.pieces)) for name, each in appends.items()}
        state = replace(state, used=state.used or bool(records))
        replace(state, tails=tails).save(directory)
        self._append(appends)
        self._state = replace(state, files=state.files | {name: each.end for name, each in appends.items()})

    def start_closing(self) -> None:
        """Give the records that follow parts of their own, which can be taken back although finished."""
        if self._state.layout.numbered:
            self._encoder.end_part()
            self._state = replace(self._state, closing_from=self._encoder.checkpoint)

    def _append(self, appends: dict[str, Append]) -> None:
        known = self._state.files
        try:
            for name, each in appends.items():
                disk.append(self._directory / name, each.pieces)
                self._stamps[name] = verify.stamp(self._directory / name)
        except OSError:
            for name in appends:  # a full disk may last for hours: leave no torn line meanwhile
                with suppress(OSError):
                    if name in known:
                        disk.truncate(self._directory / name, known[name].size)
                    else:
                        (self._directory / name).unlink()
            raise
        if appends.keys() - known.keys():
            disk.sync_directory(self._directory)

    def acknowledge(self) -> None:
        """Let readers see what was written, and finish the parts that Redis can no longer forget."""
        checkpoint = self._encoder.checkpoint
        now = monotonic()
        if checkpoint != self._state.acknowledged:
            state = replace(self._state, acknowledged=checkpoint)
            state.save(self._directory, durable=False)  # the state it replaces announces the same bytes
            self._state = state
        latest_start = self._settling[-1][1] if self._settling else self._state.base
        if checkpoint.part > latest_start.part:
            self._settling.append((now, checkpoint.start()))
        settled = None
        while self._settling and now - self._settling[0][0] >= SETTLE_SECONDS:
            settled = self._settling.popleft()[1]
        if settled:
            self._finish_before(settled)

    def end(self) -> None:
        """Finish every part, because the crawl has ended."""
        self.acknowledge()
        checkpoint = self._encoder.checkpoint
        base = checkpoint.sealed() if checkpoint.files else checkpoint
        if self._state.layout.numbered and base != self._state.base:
            self._state = replace(self._state, acknowledged=base)
            self._finish_before(base)

    def _finish_before(self, base: Checkpoint) -> None:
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
    """The first bytes of an append, in hex."""
    return b"".join(piece[:_HEAD_BYTES] for piece in pieces[:3])[:_HEAD_BYTES].hex()
