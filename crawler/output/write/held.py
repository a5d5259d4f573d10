"""Records that finished parts hold but Redis has forgotten, and so will deliver again.

They come back in any order, at any time, perhaps after the parts were shipped. So their keys are kept
in a file of their own, which exists only in a folder whose Redis went back that far.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson
import xxhash

from crawler.model.records import Record
from crawler.output import disk
from crawler.output.database import database
from crawler.output.layout import WARC
from crawler.output.lines import Source, scan
from crawler.output.state import EMPTY, Checkpoint, FolderState
from crawler.output.write import verify

HELD_FILE = "checkpoint.held"


def _key(*values: object) -> bytes:
    return xxhash.xxh3_128_digest(orjson.dumps(values))


def _keys(stream: str, line: dict[str, Any]) -> list[bytes]:
    """What makes two lines the same record, although they come from different fetches."""
    if stream == "link_graph":  # the second time, a redirect's target may be reached directly
        return [_key("page", line["url"]), _key("page", line.get("final_url", line["url"]))]
    if stream == "discarded":  # a different outcome is news, and supersedes the first
        return [_key(stream, line["url"], line.get("outcome"), line.get("status_code"))]
    return [_key(stream, line["url"])]


def _finished_keys(directory: Path, state: FolderState, checkpoint: Checkpoint) -> Iterator[tuple[bytes]]:
    for part in range(checkpoint.part, state.base.part):
        for stream in set(state.layout.streams) - {"pages", WARC}:  # link_graph names the same pages
            start = checkpoint.files.get(stream, EMPTY).size if part == checkpoint.part else 0
            for line in scan(Source(verify.finished_path(directory, state, stream, part), part), start):
                yield from ((key,) for key in _keys(stream, line.parse()))


def hold(directory: Path, state: FolderState, checkpoint: Checkpoint) -> None:
    """Add the records from `checkpoint` to the end of the finished parts."""
    with database(directory / HELD_FILE) as held:
        held.execute("CREATE TABLE IF NOT EXISTS held (key BLOB PRIMARY KEY) WITHOUT ROWID")
        held.executemany(
            "INSERT OR IGNORE INTO held VALUES (?)", _finished_keys(directory, state, checkpoint)
        )
    disk.sync_directory(directory)


def without_held(directory: Path, records: Sequence[Record]) -> list[Record]:
    """The records that no finished part holds."""
    with database(directory / HELD_FILE) as held:

        def holds(*keys: bytes) -> bool:
            return any(held.execute("SELECT 1 FROM held WHERE key = ?", [key]).fetchone() for key in keys)

        fresh = []
        for record in records:
            keys = {
                stream: _keys(stream, orjson.loads(record.parts[stream]))
                for stream in record.parts.keys() & {"link_graph", "discarded", "sitemaps", "changes"}
            }
            repeats = {stream for stream in keys if holds(*keys[stream])}
            if repeats - {"changes"} or (record.kind == "discard" and holds(_key("page", record.url))):
                continue
            parts = {stream: data for stream, data in record.parts.items() if stream not in repeats}
            fresh.append(Record(record.kind, record.url, parts))
        return fresh
