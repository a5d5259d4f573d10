"""Brings a folder back to a checkpoint. Every check comes before the first change."""

from dataclasses import replace
from pathlib import Path

import xxhash

from crawler.output import disk
from crawler.output.layout import FileName
from crawler.output.state import EMPTY, Checkpoint, Extent, FolderState, Tail, extend_chain
from crawler.output.write import verify
from crawler.output.write.held import HELD_FILE, hold
from crawler.output.write.verify import HashedFile

ROLLED_BACK_FOLDER = "rolled-back"


def roll_back(
    directory: Path, state: FolderState, wanted: Checkpoint
) -> tuple[FolderState, dict[str, xxhash.xxh3_64]]:
    """Cut the files back to `wanted`. Returns the new state, and the hashers that have read its part.

    A finished part cannot be cut. A checkpoint inside one gives the base instead, and the records
    between the two are held.
    """
    if state.closing_from and wanted.records <= state.closing_from.records:
        state = _without_closing(directory, state, state.closing_from)
    base = state.base
    checkpoint = base if wanted.part < base.part else wanted
    cuts = {state.layout.name(stream, checkpoint.part): extent for stream, extent in checkpoint.files.items()}
    verify.check_names(directory, state)
    found = verify.check_unfinished(directory, state, cuts)
    keep = _kept_files(directory, state, checkpoint, found) | cuts
    if not all(name in found and found[name].begins_with(extent) for name, extent in cuts.items()):
        raise verify.diverged(directory)
    if state.held and not (directory / HELD_FILE).is_file():
        raise verify.tampered(directory / HELD_FILE, "moved or deleted")
    renames = renames_due(directory, state, [path.name for path in directory.iterdir()])
    must_hold = wanted.part < base.part and base.records > 0 and wanted.sealed() != base
    if must_hold:
        verify.check_finished(directory, state, wanted)

    rename(directory, renames)
    if must_hold:
        hold(directory, state, wanted)
    surplus = {name: file.whole for name, file in found.items() if file.whole != keep.get(name)}
    for name, whole in surplus.items():
        _set_aside(directory, state, checkpoint, name, keep.get(name, EMPTY).size, whole)
    after = replace(state, acknowledged=checkpoint, files=keep, tails={}, held=state.held or must_hold)
    cut(directory, after, surplus)
    names = {stream: state.layout.name(stream, checkpoint.part) for stream in checkpoint.files}
    return after, {stream: found[name].hashers[cuts[name].size] for stream, name in names.items()}


def _without_closing(directory: Path, state: FolderState, start: Checkpoint) -> FolderState:
    """Set aside the finished parts that hold a recrawl's closing records. They begin at `start`."""
    if state.base.part < start.part:
        return replace(state, closing_from=None)  # none is finished, so they are cut like any others
    state = replace(state, base=start, acknowledged=start, files={}, tails={})
    state.save(directory)
    for path in sorted(directory.iterdir()):
        name = FileName.parse(path.name)
        if name and name.stream in state.layout.streams and (name.part or 0) >= start.part:
            digest = verify.hash_file(path).whole.digest
            disk.make_directory(directory / ROLLED_BACK_FOLDER)
            path.rename(directory / ROLLED_BACK_FOLDER / f"after-{start.records}-{digest[:8]}-{path.name}")
    disk.sync_directory(directory)
    return replace(state, closing_from=None)


def _kept_files(
    directory: Path, state: FolderState, checkpoint: Checkpoint, found: dict[str, HashedFile]
) -> dict[str, Extent]:
    """The unfinished parts before the checkpoint's own, which stay whole."""
    chain = state.base.chain
    keep: dict[str, Extent] = {}
    for part in range(state.base.part, checkpoint.part):
        names = {stream: state.layout.name(stream, part) for stream in state.layout.streams}
        if not all(name in found for name in names.values()):
            raise verify.diverged(directory)
        keep |= {name: found[name].whole for name in names.values()}
        chain = extend_chain(chain, {stream: keep[name] for stream, name in names.items()})
    if chain != checkpoint.chain:
        raise verify.diverged(directory)
    return keep


def _set_aside(
    directory: Path, state: FolderState, checkpoint: Checkpoint, name: str, start: int, whole: Extent
) -> None:
    """Save what is about to be cut, unless it is provably a batch that was never acknowledged."""
    tail = state.tails.get(name)
    torn_from = whole.size
    if tail and whole != tail.end:
        torn_from = max(start, state.files.get(name, EMPTY).size)
    # The name depends only on the content, so a second attempt leaves no second copy.
    side = directory / ROLLED_BACK_FOLDER / f"after-{checkpoint.records}-{whole.digest[:8]}-{name}"
    if state.acknowledged.records > checkpoint.records:
        _copy(directory / name, start, torn_from, side)
    _copy(directory / name, torn_from, whole.size, side.with_name(f"{side.name}.torn"))


def _copy(source: Path, start: int, end: int, target: Path) -> None:
    if start < end:
        disk.make_directory(target.parent)
        with source.open("rb") as file:
            file.seek(start)
            disk.replace(target, disk.chunks(file, end))
        disk.sync_directory(target.parent)


def cut(directory: Path, state: FolderState, surplus: dict[str, Extent]) -> None:
    """Shorten or remove the files in `surplus`, so that the folder is as `state` says."""
    if not surplus:
        return
    replace(state, tails={name: Tail(whole) for name, whole in surplus.items()}).save(directory)
    for name in surplus:
        if name in state.files:
            disk.truncate(directory / name, state.files[name].size)
        else:
            (directory / name).unlink()
    disk.sync_directory(directory)


def renames_due(directory: Path, state: FolderState, names: list[str]) -> dict[str, str]:
    """The finished name for each of `names` that is an open part from before the base."""
    renames = {}
    for old in names:
        name = FileName.parse(old)
        if not (name and name.part and name.part < state.base.part):
            continue
        if name.stream in state.layout.streams and old == state.layout.name(name.stream, name.part):
            renames[old] = state.layout.name(name.stream, name.part, finished=True)
            verify.check_size(directory / renames[old], None)
    return renames


def rename(directory: Path, renames: dict[str, str]) -> None:
    for old, new in renames.items():
        (directory / old).rename(directory / new)
    if renames:
        disk.sync_directory(directory)
