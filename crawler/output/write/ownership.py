"""Decides whether a crawl may write to a folder."""

import os
from dataclasses import replace
from pathlib import Path

import orjson

from crawler.errors import Refusal, printable
from crawler.model.records import CrawlIdentity
from crawler.output.layout import FileName, Layout
from crawler.output.state import FORMAT_VERSION, Checkpoint, Extent, FolderState
from crawler.output.write import verify
from crawler.output.write.held import HELD_FILE
from crawler.output.write.rollback import cut


def wrong_folder(directory: Path, crawl: CrawlIdentity) -> Refusal:
    return Refusal(
        f"crawl '{printable(crawl.name)}' was being written to a different folder, not to {directory}: "
        "name that folder, move it here whole, or delete the crawl and start again"
    )


def take_folder(
    directory: Path, stored: FolderState | None, crawl: CrawlIdentity, checkpoint: bytes | None, asked: Layout
) -> tuple[FolderState, Checkpoint]:
    """Take the folder for this crawl, or refuse. Returns its state, and the checkpoint to roll back to."""
    if stored and stored.id != crawl.id and stored.used:
        raise Refusal(
            f"{directory} holds another crawl ('{printable(stored.name)}', id {printable(stored.id)}), or "
            "Redis was flushed or replaced: use the Redis that ran it, or another folder"
        )
    if stored is None or stored.id != crawl.id:
        if checkpoint is not None:
            raise wrong_folder(directory, crawl)
        state = _begin(directory, stored, crawl, asked)
        return _describing(state, crawl), state.base
    wanted = Checkpoint(stored.base.folder) if checkpoint is None else _parse_checkpoint(checkpoint)
    if wanted is None or wanted.folder != stored.base.folder:
        raise wrong_folder(directory, crawl)
    layout = stored.layout
    adds_compression = asked.compress and not layout.compress
    if adds_compression or asked.rotate_bytes not in (None, layout.rotate_bytes):
        raise Refusal(
            f"{directory} was started with {layout.as_options()}, and its layout cannot change: "
            f"leave out {asked.as_options()}, or start a new crawl in another folder"
        )
    return _describing(stored, crawl), wanted


def _describing(state: FolderState, crawl: CrawlIdentity) -> FolderState:
    """The state, with what may have changed about its crawl."""
    described = replace(
        state, options=crawl.options, seeds=crawl.seeds, secrets=crawl.secrets, plugins=crawl.plugins
    )
    return replace(described, format_version=FORMAT_VERSION)


def _parse_checkpoint(checkpoint: bytes) -> Checkpoint | None:
    try:
        return Checkpoint.from_json(orjson.loads(checkpoint))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None  # some other store's


def _begin(directory: Path, unused: FolderState | None, crawl: CrawlIdentity, layout: Layout) -> FolderState:
    """Start afresh, clearing away the empty files of a crawl that never wrote a record."""
    leftovers = _leftovers(directory, unused) if unused else {}
    for path in directory.iterdir():
        name = FileName.parse(path.name)
        if path.name == HELD_FILE or (name and name.stream in layout.streams and path.name not in leftovers):
            raise verify.foreign_file(path)
    origin = Checkpoint(os.urandom(8).hex())
    state = FolderState(
        name=crawl.name,
        id=crawl.id,
        options=crawl.options,
        recrawl=crawl.recrawl,
        layout=layout,
        base=origin,
        acknowledged=origin,
    )
    cut(directory, state, leftovers)
    return state


def _leftovers(directory: Path, state: FolderState) -> dict[str, Extent]:
    files = {name: file.whole for name, file in verify.check_unfinished(directory, state, {}).items()}
    first = [verify.finished_path(directory, state, stream, 1) for stream in state.layout.streams]
    if state.base.part > 1 and all(path.exists() for path in first):
        files |= verify.check_finished(directory, state, Checkpoint(state.base.folder))
    return files
