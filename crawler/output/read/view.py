"""Which files, and how much of each, a reader may see."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from crawler.errors import CrawlerError, Refusal
from crawler.output.layout import FileName
from crawler.output.lines import BadFile, Line, Source, scan
from crawler.output.read.generation import Generation
from crawler.output.state import EMPTY, FolderState


class NoOutput(CrawlerError):
    """A path is neither an output folder nor a file."""


class View:
    """A folder as of its last acknowledged checkpoint, or one file.

    A folder without checkpoint.json, such as one that parts were shipped to, is read by its file names.
    A refresh of the folder changes nothing of what an existing view shows.
    """

    def __init__(self, path: Path) -> None:
        self.path = path = Path(path)
        self.state: FolderState | None = None
        self._listed: dict[str, list[Source]] = {}
        if path.exists() and not path.is_dir():
            name = FileName.parse(path.name)
            self._listed = {name.stream if name else "pages": [_single_file(path, name)]}
        elif path.is_dir():
            self.state = FolderState.load(path)
            if self.state is None:
                listed = _list_folder(path)
                self.state = FolderState.load(path)  # a sink may just have started, and made those files
                self._listed = {} if self.state else listed
        if not self.state and not self._listed:
            raise NoOutput(f"{path} holds no crawl output: name an output folder or a pages.jsonl")
        self._sources: dict[tuple[str, int], Source] = {}
        self._generation: Generation | None = None
        while self.state and not self._generation:
            generation = Generation(path, self.state)
            if generation.is_current():
                self._generation = generation
            else:
                self.state = FolderState.load(path)

    def has(self, stream: str) -> bool:
        return stream in (self.state.layout.streams if self.state else self._listed)

    def source(self, stream: str, part: int) -> Source | None:
        """One part of a stream, whether or not it was shipped away since."""
        if part not in self._parts(stream):
            return None
        if self.state is None:
            return self._listed[stream][part - 1]
        if (stream, part) not in self._sources:
            assert self._generation
            source = _source(self.path, self.state, stream, part)
            self._sources[stream, part] = replace(source, opener=self._generation.open)
        return self._sources[stream, part]

    def sources(self, stream: str, first: int = 1) -> Iterator[Source]:
        """The parts that are still here, from number `first` on."""
        for part in self._parts(stream)[first - 1 :]:
            if (source := self.source(stream, part)) and self.is_here(source):
                yield source

    def is_here(self, source: Source) -> bool:
        """Whether a part is still in the folder. One that is missing, and was never finished, is an error."""
        exists = self._generation.has if self._generation else Path.exists
        if exists(source.path) or (source.later_path and exists(source.later_path)):
            return True
        if self.state and source.later_path:
            current = FolderState.load(self.path) or self.state
            if source.part < current.base.part:
                return False
        raise BadFile(f"{source.path} is missing: put it back, or name the file to read")

    def shipped(self, *streams: str) -> list[int]:
        """The numbers of the parts that lack one of these streams."""
        gone: set[int] = set()
        for stream in streams:
            gone |= set(self._parts(stream)) - {source.part for source in self.sources(stream)}
        return sorted(gone)

    def lines(self, stream: str, first: int = 1) -> Iterator[Line]:
        for source in self.sources(stream, first):
            try:
                yield from scan(source)
            except FileNotFoundError:
                self.is_here(source)  # it may have been shipped this very moment

    def _parts(self, stream: str) -> range:
        """The numbers of a stream's parts, shipped ones included."""
        if self.state is None or not self.has(stream):
            return range(1, len(self._listed.get(stream, ())) + 1)
        checkpoint = self.state.acknowledged
        last = checkpoint.part if checkpoint.files else checkpoint.part - 1  # a part begins with a record
        return range(1, last + 1)


def _source(directory: Path, state: FolderState, stream: str, part: int) -> Source:
    layout, checkpoint = state.layout, state.acknowledged
    finished = directory / layout.name(stream, part, finished=True) if layout.numbered else None
    source = Source(directory / layout.name(stream, part), part, later_path=finished)
    if part < checkpoint.part:
        return source
    end = checkpoint.files.get(stream, EMPTY).size
    return source if _was_lengthened(source.path, end, state) else replace(source, end=end)


def _was_lengthened(path: Path, end: int, state: FolderState) -> bool:
    """Whether someone else made the file longer, as turning LF into CRLF does. Then all of it counts."""
    if state.tails:
        return False
    try:
        longer = path.stat().st_size > end
    except FileNotFoundError:
        return False
    return longer and FolderState.load(path.parent) == state  # a sink saves its state before it appends


def _single_file(path: Path, name: FileName | None) -> Source:
    """A file given by path. If a sink may be writing it, its folder says how much is acknowledged."""
    try:
        state = FolderState.load(path.parent) if name else None
    except Refusal:
        state = None  # someone else's checkpoint.json
    if not (name and state and path.name in state.files | state.tails):
        return Source(path)
    if (name.part or 1) > state.acknowledged.part:
        return Source(path, end=0)
    return replace(_source(path.parent, state, name.stream, name.part or 1), part=1)


def _list_folder(directory: Path) -> dict[str, list[Source]]:
    found: dict[str, dict[int, Path]] = {}
    for path in sorted(directory.iterdir()):
        if name := FileName.parse(path.name):  # x.jsonl beside x.jsonl.zst is one part, not two
            found.setdefault(name.stream, {}).setdefault(name.part or 0, path)
    return {
        stream: [Source(paths[part], number) for number, part in enumerate(sorted(paths), 1)]
        for stream, paths in found.items()
    }
