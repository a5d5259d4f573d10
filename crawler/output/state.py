"""What a folder knows of itself (checkpoint.json), and the checkpoints that Redis keeps for it.

These classes are stored as JSON under the names of their fields, so renaming a field changes the format.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import orjson
import xxhash

from crawler.errors import Refusal
from crawler.output import disk
from crawler.output.layout import FileName, Layout

FORMAT_VERSION = 2
STATE_FILE = "checkpoint.json"


@dataclass(frozen=True, slots=True)
class Extent:
    """A file's first `size` bytes, known by their xxh3."""

    size: int
    digest: str


EMPTY = Extent(0, xxhash.xxh3_64_hexdigest(b""))


@dataclass(frozen=True, slots=True)
class Tail:
    """Notice that a file may run on to `end`: an append is about to start, or a cut to be made."""

    end: Extent
    head: str = ""
    """An append's first bytes, in hex. They identify it if it is torn, when no digest can."""


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A point in a folder's history. Its size does not grow with the crawl."""

    folder: str
    """A random id that tells this folder from any other."""
    part: int = 1
    chain: str = ""
    """One digest over every earlier part."""
    before: int = 0
    """Records in earlier parts."""
    records: int = 0
    files: dict[str, Extent] = field(default_factory=dict)
    """This part so far, by stream. It is empty until the part's files are created."""

    def start(self) -> "Checkpoint":
        """The point at which this part began."""
        return Checkpoint(self.folder, self.part, self.chain, self.before, self.before)

    def sealed(self) -> "Checkpoint":
        """The start of the next part, if this one ends here."""
        chain = extend_chain(self.chain, self.files)
        return Checkpoint(self.folder, self.part + 1, chain, self.records, self.records)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {"files": _extents(data["files"])}
        return cls(**data | nested)


def extend_chain(chain: str, files: dict[str, Extent]) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps([chain, sorted(files.items())]))


def _extents(data: dict[str, Any]) -> dict[str, Extent]:
    return {name: Extent(int(each["size"]), each["digest"]) for name, each in data.items()}


@dataclass(frozen=True, slots=True, kw_only=True)
class FolderState:
    """The content of checkpoint.json.

    Invariant, at every instant: each unfinished file of ours begins with its extent in `files`, and
    anything after that was announced in `tails`. So any other byte is someone else's.
    """

    format_version: int = FORMAT_VERSION
    name: str
    id: str
    options: dict[str, Any]
    recrawl: bool
    layout: Layout
    base: Checkpoint
    """The start of the first part that is not finished."""
    acknowledged: Checkpoint
    """The last checkpoint that Redis is known to have held. Readers stop here."""
    files: dict[str, Extent] = field(default_factory=dict)
    tails: dict[str, Tail] = field(default_factory=dict)
    used: bool = False
    """Whether a record was ever written. Until then another crawl may take the folder over."""
    held: bool = False
    """Whether the folder has a list of held records (see held.py)."""
    closing_from: Checkpoint | None = None
    """The start of the parts that hold a recrawl's closing records, which a resume takes back."""
    seeds: Sequence[str] = ()
    secrets: Sequence[str] = ()
    plugins: Sequence[str] = ()
    """These three are as in CrawlIdentity, for a recrawl to take over. Version 1 did not have them."""
    generation: int = 1
    """Each refresh adds one, and gives the folder a new `id`."""
    refreshed_from: str | None = None
    """The id of the first generation, once there is a later one."""

    @property
    def first_id(self) -> str:
        """An id that stays the same when the folder is refreshed."""
        return self.refreshed_from or self.id

    def save(self, directory: Path, *, durable: bool = True) -> None:
        """Write checkpoint.json. Unless `durable`, a power cut may bring back the last state, whole."""
        disk.replace(directory / STATE_FILE, [orjson.dumps(self, option=orjson.OPT_APPEND_NEWLINE)])
        if durable:
            disk.sync_directory(directory)

    @classmethod
    def load(cls, directory: Path) -> Self | None:
        """Read checkpoint.json, or return None if there is none."""
        path = directory / STATE_FILE
        try:
            return cls._from_json(orjson.loads(path.read_bytes()), path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, LookupError, TypeError, AttributeError, IsADirectoryError):
            raise Refusal(
                f"{path} is damaged or was not written by Tiptoe: restore it, or use another folder"
            ) from None

    @classmethod
    def _from_json(cls, data: dict[str, Any], path: Path) -> Self:
        if (version := data["format_version"]) > FORMAT_VERSION:
            raise Refusal(
                f"{path} has format version {version} and this release reads version {FORMAT_VERSION}: "
                "upgrade Tiptoe, or use another folder"
            )
        if not all(map(FileName.parse, [*data["files"], *data["tails"]])):
            raise ValueError("not the name of an output file")
        nested: dict[str, Any] = {
            "layout": Layout(**data["layout"]),
            "base": Checkpoint.from_json(data["base"]),
            "acknowledged": Checkpoint.from_json(data["acknowledged"]),
            "closing_from": Checkpoint.from_json(data["closing_from"]) if data.get("closing_from") else None,
            **{name: tuple(data.get(name, ())) for name in ("seeds", "secrets", "plugins")},
            "files": _extents(data["files"]),
            "tails": {
                name: Tail(Extent(**tail["end"]), tail["head"]) for name, tail in data["tails"].items()
            },
        }
        return cls(**data | nested)
