"""Cached responses on disk: one file each, put in place by a rename once it is whole.

So processes need no lock, and a kill leaves nothing but a file in `partial/`. A file holds `_PREFIX`,
the head as msgpack, then the body. Nothing is synced: sizes and a checksum catch what a power cut tears.
"""

import os
import struct
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import httpx
import msgpack
import xxhash

from crawler.fetch.cache_limit import SizeLimit

_PREFIX = struct.Struct("<8sQQQ")  # format, head size, body size, checksum of head and body
_FORMAT = b"tiptoe\0\1"
_CHUNK = 256 * 1024
_ABANDONED_SECONDS = 24 * 3600

T = TypeVar("T")


class Head(NamedTuple):
    status: int
    headers: dict[str, list[str]]
    agent: str
    """A hash of the User-Agent that asked, for `Vary`."""


class Stored(httpx.AsyncByteStream):
    """An open entry. It stays readable when another process replaces or removes it."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        form, head_size, body_size, self._checksum = _PREFIX.unpack(file.read(_PREFIX.size))
        if form != _FORMAT or _PREFIX.size + head_size + body_size != os.fstat(file.fileno()).st_size:
            raise ValueError("not a whole entry")
        self._packed = file.read(head_size)
        self.head = Head(*msgpack.unpackb(self._packed))

    def chunks(self) -> Iterator[bytes]:
        digest = xxhash.xxh3_64(self._packed)
        self._file.seek(_PREFIX.size + len(self._packed))
        while chunk := self._file.read(_CHUNK):
            digest.update(chunk)
            yield chunk
        if digest.intdigest() != self._checksum:
            _remove(self._path)
            raise httpx.ReadError("the cached copy was damaged, and has been removed")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self.chunks():
            yield chunk

    async def aclose(self) -> None:
        self._file.close()


class Draft:
    """An entry being written. If the disk fails, the entry is dropped and the caller is not troubled."""

    def __init__(self, partial: Path, path: Path, head: Head, limit: SizeLimit) -> None:
        self._partial, self._path, self._limit = partial, path, limit
        packed = msgpack.packb(head)
        self._head_size, self.size = len(packed), 0
        self._digest = xxhash.xxh3_64(packed)
        self._file: BinaryIO | None = None
        with suppress(OSError):
            self._file = _in_folder(partial, lambda: open(partial, "xb", _CHUNK, opener=_private))  # noqa: SIM115
        self._write(bytes(_PREFIX.size) + packed)

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._digest.update(chunk)
        self._write(chunk)

    def _write(self, data: bytes) -> None:
        try:
            if self._file:
                self._file.write(data)
        except OSError:
            self.drop()

    def publish(self) -> None:
        try:
            if self._file:
                self._file.seek(0)
                self._file.write(_PREFIX.pack(_FORMAT, self._head_size, self.size, self._digest.intdigest()))
                self._file.close()
                _in_folder(self._path, lambda: self._partial.replace(self._path))
                self._file = None
                self._limit.count(_PREFIX.size + self._head_size + self.size)
        except OSError:
            self.drop()

    def drop(self) -> None:
        """Forget the entry, unless it has been published."""
        if self._file:
            with suppress(OSError):
                self._file.close()
            self._file = None
            _remove(self._partial)


class CacheFolder:
    """Entries by name. Names are hexadecimal, and their first two digits choose a folder."""

    def __init__(self, directory: Path, max_bytes: int) -> None:
        self._limit = SizeLimit(directory, max_bytes)
        self._directory, self._partial = directory, directory / "partial"
        self._partial.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in self._partial.glob("*.tiptoe"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    path.unlink()

    def _path(self, name: str) -> Path:
        return self._directory.joinpath(name[:2], name)

    def open(self, name: str) -> Stored | None:
        path = self._path(name)
        try:
            file = path.open("rb")
        except OSError:
            return None
        with suppress(OSError):
            os.utime(file.fileno())  # the size limit removes what was used least recently
        try:
            return Stored(path, file)
        except (OSError, ValueError, TypeError, struct.error):
            file.close()
            return None

    def draft(self, name: str, head: Head) -> Draft:
        return Draft(self._partial / f"{os.urandom(12).hex()}.tiptoe", self._path(name), head, self._limit)

    def remove(self, name: str) -> None:
        _remove(self._path(name))

    def remove_all(self, prefix: str) -> None:
        with suppress(OSError):
            for name in os.listdir(self._path(prefix).parent):  # noqa: PTH208 (a Path for each is slow)
                if name.startswith(prefix):
                    self.remove(name)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _in_folder(path: Path, create: Callable[[], T]) -> T:
    """Folders are made on demand, so the cache can be deleted while it is in use."""
    try:
        return create()
    except FileNotFoundError:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return create()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
