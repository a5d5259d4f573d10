"""The list of the files that `export` wrote into a folder, by which a later export prunes them."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from crawler.output import disk

LIST_FILE = ".exported"


class _Entry(NamedTuple):
    name: str
    digest: str
    seed: str
    """Tells apart the crawls that are exported to one folder. Empty if the crawl's seeds are not known."""

    def line(self) -> bytes:
        return orjson.dumps(tuple(self), option=orjson.OPT_APPEND_NEWLINE)


class ExportedFiles:
    """One export of the crawl with these `seeds`. Each file is listed before it is written."""

    def __init__(self, out: Path, seeds: Sequence[str]) -> None:
        self._out, self._path = out, out / LIST_FILE
        self._seeds = seeds
        self._written: dict[str, _Entry] = {}

    def add(self, name: Path, content: bytes) -> None:
        entry = _Entry(name.as_posix(), xxhash.xxh3_64_hexdigest(content), min(self._seeds, default=""))
        self._written[entry.name] = entry
        self._out.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(entry.line())

    def prune(self) -> None:
        """Delete what earlier exports of this crawl wrote and this one did not, unless it was edited."""
        of_other_crawls = []
        for entry in self._entries():
            if entry.name in self._written:
                continue
            if entry.seed and self._seeds and entry.seed not in self._seeds:
                of_other_crawls.append(entry)
            else:
                self._delete(entry)
        disk.replace(self._path, (entry.line() for entry in [*of_other_crawls, *self._written.values()]))

    def _entries(self) -> Iterator[_Entry]:
        with self._path.open("rb") as file:
            for line in file:
                with contextlib.suppress(ValueError, TypeError):  # a line that a kill tore
                    yield _Entry(*map(str, orjson.loads(line)))

    def _delete(self, entry: _Entry) -> None:
        path = self._out / entry.name
        is_inside = path.resolve() == path and path.is_relative_to(self._out)
        if not (is_inside and path.is_file() and xxhash.xxh3_64_hexdigest(path.read_bytes()) == entry.digest):
            return
        path.unlink()
        for folder in path.parents:
            if folder == self._out or any(folder.iterdir()):
                break
            folder.rmdir()
