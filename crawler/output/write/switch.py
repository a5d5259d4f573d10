"""Replaces a folder's files with those of its refresh, all in one step.

The refresh is a recrawl into WORK_FOLDER/new. No system call renames several files at once, so:

1. Each file gets a second name in `old`, and `current` is made a symbolic link to `old`.
2. Each file is replaced by a symbolic link to its name under `current`. What it holds is the same.
3. `current` is pointed at `new`. This is the one instant at which the folder changes.
4. Each link is replaced by the file that it leads to.

Every step can be done twice, so after a kill `switch` is simply called again.
"""

import gzip
import shutil
import time
from dataclasses import replace
from pathlib import Path

import zstandard

from crawler.errors import Refusal
from crawler.output import disk
from crawler.output.ending import incomplete_reason, note_ending
from crawler.output.layout import FileName
from crawler.output.state import STATE_FILE, FolderState
from crawler.output.write import verify
from crawler.output.write.folder import FolderStore
from crawler.output.write.held import HELD_FILE
from crawler.output.write.rollback import ROLLED_BACK_FOLDER

WORK_FOLDER = ".crawler-refresh"
_FINISHED_WORK_FOLDER = ".crawler-refreshed"
_REDIS_FOLDER = ".crawler"
_SETTLE_SECONDS = 0.05


def next_generation(directory: Path) -> Path:
    """The folder that a refresh of `directory` crawls into."""
    return directory / WORK_FOLDER / "new"


def is_switching(directory: Path) -> bool:
    """Whether a switch was begun and is not finished."""
    return (directory / WORK_FOLDER / "old").exists() or (directory / _FINISHED_WORK_FOLDER).exists()


def check_names_are_free(directory: Path, state: FolderState) -> None:
    """Refuse a file of the user's that has a name which the next generation may need."""
    ours, layout = set(_own_files(directory, state)), state.layout
    for path in directory.iterdir():
        name = FileName.parse(path.name)
        if not name or path.name in ours or name.stream not in (*layout.streams, "changes"):
            continue
        if path.name == layout.name(name.stream, name.part or 1, finished=name.finished):
            raise verify.foreign_file(path)


def switch(directory: Path) -> None:
    """Make the next generation, whose crawl has ended, the folder's content."""
    work = directory / WORK_FOLDER
    if (work / "old").exists() or not (directory / _FINISHED_WORK_FOLDER).exists():
        current = work / "current"
        if not current.is_symlink():
            _prepare(directory, work)
            _link(current, Path("old"), work)
        names = sorted(path.name for path in (work / "old").iterdir())
        if current.readlink() == Path("old"):
            for name in names:
                _link(directory / name, Path(WORK_FOLDER, "current", name), work)
            disk.sync_directory(directory)
            _link(current, Path("new"), work)
            disk.sync_directory(work)
        _move_in(directory, work, names)
        note_ending(directory, incomplete_reason(work / "new"))
        time.sleep(_SETTLE_SECONDS)  # for whoever has read a link, and is about to follow it
        work.rename(directory / _FINISHED_WORK_FOLDER)
        disk.sync_directory(directory)
    shutil.rmtree(directory / _FINISHED_WORK_FOLDER)


def state_of(directory: Path) -> FolderState:
    if state := FolderState.load(directory):
        return state
    raise Refusal(f"{directory} holds no {STATE_FILE}: name the output folder of a crawl")


def _own_files(directory: Path, state: FolderState) -> list[str]:
    names = {STATE_FILE, *state.layout.names(state.acknowledged.part), *state.files, *state.tails}
    if state.held:
        names.add(HELD_FILE)
    return sorted(name for name in names if (directory / name).exists())


def _new_files(new: Path) -> list[str]:
    """The files of the next generation, less the empty ones that stand in for those it lacks."""
    state = state_of(new)
    last_part = state.acknowledged.part if state.acknowledged.files else state.acknowledged.part - 1
    names = [
        state.layout.name(stream, part, finished=True)
        for part in range(1, last_part + 1)
        for stream in state.layout.streams
    ]
    return [STATE_FILE, *names, *([HELD_FILE] if state.held else [])]


def _prepare(directory: Path, work: Path) -> None:
    """Give `old` and `new` the same names. Nothing that a reader sees is changed."""
    old, new = work / "old", work / "new"
    before = state_of(directory)
    old_names, new_names = _own_files(directory, before), _new_files(new)
    for name in set(new_names) - set(old_names):
        verify.check_size(directory / name, None)
    disk.make_directory(old)
    _keep_edited_files(directory, before)
    _add_bodies(new, directory)
    replace(state_of(new), generation=before.generation + 1, refreshed_from=before.first_id).save(new)
    for name in old_names:
        _hard_link(directory / name, old / name, work)
        if name not in new_names:
            disk.replace(new / name, [_nothing(name)])
    for name in set(new_names) - set(old_names):
        disk.replace(old / name, [_nothing(name)])
    disk.sync_directory(old)
    disk.sync_directory(new)


def _nothing(name: str) -> bytes:
    """The content of a file of this name that holds no record."""
    if name.endswith(".zst"):
        return zstandard.compress(b"")
    return gzip.compress(b"") if name.endswith(".gz") else b""


def _keep_edited_files(directory: Path, state: FolderState) -> None:
    """A file that someone has edited is theirs too, so it is set aside."""
    for name, extent in state.files.items():
        path = directory / name
        if name not in state.tails and path.exists() and verify.hash_file(path).whole != extent:
            kept = directory / ROLLED_BACK_FOLDER / f"generation-{state.generation}-{name}"
            disk.make_directory(kept.parent)
            _hard_link(path, kept, directory / WORK_FOLDER)
            disk.sync_directory(kept.parent)


def _add_bodies(new: Path, directory: Path) -> None:
    folders = set()
    for body in new.glob("files/*/[!.]*"):
        target = directory / body.relative_to(new)
        if not target.exists():
            disk.make_directory(target.parent)
            target.hardlink_to(body)
            folders.add(target.parent)
    for folder in folders:
        disk.sync_directory(folder)


def _move_in(directory: Path, work: Path, names: list[str]) -> None:
    new = work / "new"
    wanted = set(_new_files(new))
    for name in names:
        if name in wanted:
            _hard_link(new / name, directory / name, work)
        else:
            (directory / name).unlink(missing_ok=True)
    if (new / _REDIS_FOLDER).is_dir():
        if (directory / _REDIS_FOLDER).exists():
            (directory / _REDIS_FOLDER).rename(work / "old-redis")
        (new / _REDIS_FOLDER).rename(directory / _REDIS_FOLDER)
    disk.sync_directory(directory)


def _link(path: Path, target: Path, work: Path) -> None:
    """Make `path` a symbolic link, in one step."""
    draft = work / "draft"
    draft.unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(path)


def _hard_link(file: Path, path: Path, work: Path) -> None:
    """Make `path` another name of `file`, in one step."""
    draft = work / "draft"
    draft.unlink(missing_ok=True)
    draft.hardlink_to(file.resolve())
    draft.replace(path)


class RefreshStore(FolderStore):
    """Writes the next generation of a folder, and switches to it when the crawl has ended."""

    def __init__(self, directory: Path) -> None:
        layout = state_of(directory).layout
        super().__init__(
            next_generation(directory), compress=layout.compress, rotate_bytes=layout.rotate_bytes
        )
        self._refreshed = directory

    def close(self, *, ended: bool) -> None:
        super().close(ended=ended)
        if ended:
            switch(self._refreshed)
