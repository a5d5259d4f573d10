"""Decides whether a crawl may write to a folder."""

import os
from dataclasses import replace
from pathlib import Path

import orjson

from crawler.errors import Refusal, printable
from crawler.model.records import CrawlIdentity
from crawler.output.layout import FileName, Layout
from crawler.output.state import Extent, Mark, State
from crawler.output.write import verify
from crawler.output.write.held import HELD_FILE
from crawler.output.write.rollback import cut


def elsewhere(directory: Path, crawl: CrawlIdentity) -> Refusal:
    return Refusal(
        f"crawl '{printable(crawl.name)}' was being written to a different folder, not to {directory}: "
        "name that folder, move it here whole, or delete the crawl and start again"
    )


def claim(
    directory: Path, stored: State | None, crawl: CrawlIdentity, checkpoint: bytes | None, asked: Layout
) -> tuple[State, Mark]:
    """The folder's state as this crawl's, and the point that Redis wants it at."""
    if stored and stored.id != crawl.id and stored.used:
        raise Refusal(
            f"{directory} holds another crawl ('{printable(stored.name)}', id {printable(stored.id)}), or "
            "Redis was flushed or replaced: use the Redis that ran it, or another folder"
        )
    if stored is None or stored.id != crawl.id:
        if checkpoint is not None:
            raise elsewhere(directory, crawl)
        state = _begin(directory, stored, crawl, asked)
        return state, state.base
    wanted = Mark(stored.base.folder) if checkpoint is None else _read_mark(checkpoint)
    if wanted is None or wanted.folder != stored.base.folder:
        raise elsewhere(directory, crawl)
    layout = stored.layout
    if asked.compress > layout.compress or asked.rotate_bytes not in (None, layout.rotate_bytes):
        raise Refusal(
            f"{directory} was started with {layout.flags()}, and its layout cannot change: "
            f"leave out {asked.flags()}, or start a new crawl in another folder"
        )
    return replace(stored, options=crawl.options), wanted


def _read_mark(checkpoint: bytes) -> Mark | None:
    try:
        return Mark.of(orjson.loads(checkpoint))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None  # some other store's


def _begin(directory: Path, unused: State | None, crawl: CrawlIdentity, layout: Layout) -> State:
    """Start afresh, clearing away the empty files of a crawl that never wrote a record."""
    leftovers = _leftovers(directory, unused) if unused else {}
    for path in directory.iterdir():
        name = FileName.parse(path.name)
        if path.name == HELD_FILE or (name and name.stream in layout.streams and path.name not in leftovers):
            raise verify.not_ours(path)
    origin = Mark(os.urandom(8).hex())
    state = State(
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


def _leftovers(directory: Path, state: State) -> dict[str, Extent]:
    files = {name: file.whole for name, file in verify.check_unfinished(directory, state, {}).items()}
    first = [verify.finished_path(directory, state, stream, 1) for stream in state.layout.streams]
    if state.base.part > 1 and all(path.exists() for path in first):
        files |= verify.check_finished(directory, state, Mark(state.base.folder))
    return files
