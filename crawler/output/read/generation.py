"""Keeps one generation of a folder readable while a refresh replaces its files."""

import contextlib
import errno
import io
import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crawler.errors import CrawlerError
from crawler.output.lines import open_plainly
from crawler.output.state import FolderState

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_MOST_OPEN_FILES = 64
_BUFFER_BYTES = 32 * 1024


class Generation:
    """The files that `state` describes. If they are few, they are held open for as long as this lives.

    If they are many, opening one after a refresh is an error, so that two generations are never mixed.
    """

    def __init__(self, directory: Path, state: FolderState) -> None:
        self._directory, self._id = directory, state.id
        self._descriptors: dict[Path, int] = {}
        weakref.finalize(self, _close_all, self._descriptors)
        if len(state.layout.streams) * state.acknowledged.part <= _MOST_OPEN_FILES:
            for name in state.layout.names(state.acknowledged.part):
                with contextlib.suppress(FileNotFoundError):
                    self._descriptors[directory / name] = os.open(directory / name, os.O_RDONLY)

    def is_current(self) -> bool:
        state = FolderState.load(self._directory)
        return state is None or state.id == self._id

    def has(self, path: Path) -> bool:
        if self._descriptors:
            return path in self._descriptors
        exists = path.exists()
        self._check_current()
        return exists

    def open(self, path: Path) -> BinaryIO:
        if path in self._descriptors:
            return io.BufferedReader(_HeldFile(self, self._descriptors[path]), _BUFFER_BYTES)
        if self._descriptors:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        try:
            return open_plainly(path)
        finally:
            self._check_current()

    def _check_current(self) -> None:
        if not self.is_current():
            raise CrawlerError(f"{self._directory} was refreshed while it was being read: read it again")


def _close_all(descriptors: dict[Path, int]) -> None:
    for descriptor in descriptors.values():
        os.close(descriptor)


class _HeldFile(io.RawIOBase):
    """Reads a shared descriptor from a position of its own."""

    def __init__(self, owner: Generation, descriptor: int) -> None:
        self._owner = owner  # which keeps the descriptor open
        self._descriptor = descriptor
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        size = os.preadv(self._descriptor, [buffer], self._position)
        self._position += size
        return size
