"""Writes that survive a power cut, and the folder's lock."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

_CHUNK = 1 << 20
_locks: set[int] = set()


def _sync(descriptor: int) -> None:
    """Get a file's writes onto the disk. On macOS, fsync leaves them in the drive's own cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with contextlib.suppress(OSError):  # some file systems lack it, and fsync reports a real failure
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def sync_directory(directory: Path) -> None:
    """Make the creations, renames and removals in `directory` durable."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def make_directory(directory: Path) -> None:
    if not directory.is_dir():
        make_directory(directory.parent)
        directory.mkdir(exist_ok=True)
        sync_directory(directory.parent)


def append(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("ab") as file:
        file.writelines(pieces)
        file.flush()
        _sync(file.fileno())
        if sys.platform == "linux":  # a corpus would push everything else out of the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def truncate(path: Path, size: int) -> None:
    with path.open("r+b") as file:
        file.truncate(size)
        _sync(file.fileno())


def replace(path: Path, pieces: Iterable[bytes]) -> None:
    """Give `path` its whole content in one step. The caller syncs the directory."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        append(draft, pieces)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    draft.replace(path)


def chunks(file: BinaryIO, end: int) -> Iterator[bytes]:
    """The bytes from the file's position up to offset `end`."""
    while (left := end - file.tell()) > 0 and (chunk := file.read(min(left, _CHUNK))):
        yield chunk


def lock(path: Path, *, shared: bool = False) -> int:
    """Take the lock at `path`, a file or a directory, or raise BlockingIOError. It dies with this process."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    _locks.add(descriptor)
    return descriptor


def unlock(descriptor: int) -> None:
    if descriptor in _locks:
        _locks.remove(descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # a child between fork and exec may still share it
        os.close(descriptor)


def _forget_locks() -> None:
    """A forked child shares its parent's locks, and would hold them after the parent's death."""
    while _locks:
        os.close(_locks.pop())


os.register_at_fork(after_in_child=_forget_locks)
