"""Checks that a folder's files are the ones we wrote. Nothing here changes a file."""

from dataclasses import dataclass
from pathlib import Path

import xxhash

from crawler.errors import Refusal
from crawler.output import disk
from crawler.output.layout import FileName
from crawler.output.state import EMPTY, Checkpoint, Extent, FolderState, Tail, extend_chain


@dataclass(frozen=True, slots=True)
class HashedFile:
    """A file's size and hashes, as it is on disk."""

    whole: Extent
    hashers: dict[int, xxhash.xxh3_64]
    """The hash's state at each offset that was asked for and that the file reaches."""

    def begins_with(self, extent: Extent) -> bool:
        hasher = self.hashers.get(extent.size)
        return hasher is not None and hasher.hexdigest() == extent.digest


def hash_file(path: Path, *offsets: int) -> HashedFile:
    """Hash a file in one pass."""
    size = path.stat().st_size
    hasher = xxhash.xxh3_64()
    hashers = {}
    with path.open("rb") as file:
        for offset in sorted({offset for offset in (*offsets, size) if offset <= size}):
            for chunk in disk.chunks(file, offset):
                hasher.update(chunk)
            hashers[offset] = hasher.copy()
    return HashedFile(Extent(size, hasher.hexdigest()), hashers)


def tampered(path: Path, how: str) -> Refusal:
    return Refusal(
        f"{path} was {how} since the crawl wrote it: restore it to go on, "
        "or start a new crawl in another folder"
    )


def foreign_file(path: Path) -> Refusal:
    return Refusal(f"{path} was not written by this crawl: move it away, or use another folder")


def diverged(directory: Path) -> Refusal:
    return Refusal(
        f"{directory} lacks records that Redis counts as written, as an old copy of the folder would: "
        "use the current folder, or restore Redis from an earlier snapshot"
    )


def check_size(path: Path, extent: Extent | None) -> None:
    """Refuse a file whose size is not the extent's. With no extent, nothing may have that name."""
    if extent is None:
        if path.exists() or path.is_symlink():
            raise foreign_file(path)
    elif not path.is_file():
        raise tampered(path, "moved or deleted")
    elif (size := path.stat().st_size) != extent.size:
        raise tampered(path, "shortened" if size < extent.size else "added to")


def stamp(path: Path) -> tuple[int, int]:
    """The file's inode and time, which change when it is edited or replaced, even at the same size."""
    found = path.stat()
    return found.st_ino, found.st_mtime_ns


def check_unedited(path: Path, extent: Extent | None, last_stamp: tuple[int, int] | None) -> None:
    """Refuse a file that differs from the extent. It is hashed only if someone has touched it."""
    check_size(path, extent)
    if extent and stamp(path) != last_stamp and hash_file(path).whole != extent:
        raise tampered(path, "edited")


def check_names(directory: Path, state: FolderState) -> None:
    """Refuse a file that has a name which this crawl may need."""
    for path in directory.iterdir():
        name = FileName.parse(path.name)
        if not name or name.stream not in state.layout.streams:
            continue
        part = name.part or 1
        if part < state.base.part or path.name in state.files or path.name in state.tails:
            continue
        if path.name == state.layout.name(name.stream, part, finished=name.finished):
            raise foreign_file(path)


def check_unfinished(directory: Path, state: FolderState, cuts: dict[str, Extent]) -> dict[str, HashedFile]:
    """Hash every unfinished file, also at its offset in `cuts`, and refuse any that was changed."""
    found = {}
    for name in state.files | state.tails:
        path, known, tail = directory / name, state.files.get(name, EMPTY), state.tails.get(name)
        if not path.is_file():
            if name in state.files:
                raise tampered(path, "moved or deleted")
            continue
        file = found[name] = hash_file(path, known.size, cuts.get(name, EMPTY).size)
        if not file.begins_with(known):
            raise tampered(path, "shortened" if file.whole.size < known.size else "edited")
        if file.whole != known and not (tail and _is_our_tail(path, file.whole, known.size, tail)):
            raise tampered(path, "added to")
    return found


def _is_our_tail(path: Path, whole: Extent, start: int, tail: Tail) -> bool:
    """Whether the bytes from `start` on are the announced append, whole or torn."""
    if whole == tail.end:
        return True
    if not tail.head or whole.size > tail.end.size:
        return False
    with path.open("rb") as file:
        file.seek(start)
        landed = file.read().rstrip(b"\0")  # after a power cut, blocks that never landed read as zeros
    head = bytes.fromhex(tail.head)
    return start + len(landed) < tail.end.size and head.startswith(landed[: len(head)])


def finished_path(directory: Path, state: FolderState, stream: str, part: int) -> Path:
    """Where a finished part is. A sink killed while finishing it leaves the open name."""
    open_path = directory / state.layout.name(stream, part)
    return open_path if open_path.exists() else directory / state.layout.name(stream, part, finished=True)


def check_finished(directory: Path, state: FolderState, checkpoint: Checkpoint) -> dict[str, Extent]:
    """Refuse unless the finished parts from `checkpoint` on are all here and lead from it to the base."""
    chain, extents = checkpoint.chain, {}
    for part in range(checkpoint.part, state.base.part):
        files = {}
        for stream in state.layout.streams:
            path = finished_path(directory, state, stream, part)
            if not path.is_file():
                raise Refusal(
                    f"Redis went back to before {path} was finished, and that part is gone: put it and "
                    "the later parts back, so that their records are not written twice"
                )
            known = checkpoint.files.get(stream, EMPTY) if part == checkpoint.part else EMPTY
            file = hash_file(path, known.size)
            files[stream] = extents[path.name] = file.whole
            if not file.begins_with(known):
                raise _finished_parts_differ(directory, checkpoint)
        chain = extend_chain(chain, files)
    if chain != state.base.chain:
        raise _finished_parts_differ(directory, checkpoint)
    return extents


def _finished_parts_differ(directory: Path, checkpoint: Checkpoint) -> Refusal:
    return Refusal(
        f"Redis went back to part {checkpoint.part} of {directory}, and the finished parts from there on "
        "do not match its checkpoint: restore the parts if they were edited, or use a later snapshot of Redis"
    )
