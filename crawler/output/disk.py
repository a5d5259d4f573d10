"""Writes that survive a power cut, and the folder's lock."""

import contextlib
import errno
import fcntl
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

_CHUNK = 1 << 20
_BLOCK = 4096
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
        if sys.platform == "linux" and isinstance(pieces, list) and sum(map(len, pieces)) >= _CHUNK:
            _append_past_cache(file, pieces)
        else:
            file.writelines(pieces)
        file.flush()
        _sync(file.fileno())
        if sys.platform == "linux":  # a corpus would push everything else out of the page cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _append_past_cache(file: BinaryIO, pieces: Iterable[bytes]) -> None:
    """Write straight to the disk, which takes a quarter of the CPU that filling the page cache does.

    That needs whole blocks, from aligned memory. The bytes before and after those go the usual way.
    """
    with mmap.mmap(-1, _CHUNK) as buffer:
        wanted = -file.tell() % _BLOCK or _CHUNK
        for piece in pieces:
            rest = memoryview(piece)
            while rest:
                rest = rest[buffer.write(rest[: wanted - buffer.tell()]) :]
                if buffer.tell() == wanted:
                    written = _write_directly(file.fileno(), buffer) if wanted == _CHUNK else 0
                    if written < wanted:
                        file.write(buffer[written:wanted])
                        file.flush()
                    if wanted < _CHUNK:  # or a power cut could leave a hole before the blocks
                        _sync(file.fileno())
                    buffer.seek(0)
                    wanted = _CHUNK
        file.write(buffer[: buffer.tell()])


def _write_directly(descriptor: int, blocks: mmap.mmap) -> int:
    """Returns how many bytes were written, which is none if the file system cannot do this."""
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
        return os.write(descriptor, blocks)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return 0
    finally:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)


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
