"""Non-HTML bodies, kept under files/ by the hash of their content."""

import re
from collections.abc import Iterable
from pathlib import Path

from crawler.errors import CrawlerError
from crawler.model.records import Record
from crawler.output import disk
from crawler.output.write import verify

_PATH = re.compile(r"files(/\w[\w.-]{0,199}){1,2}", re.ASCII)


def body_path(directory: Path, relative: object) -> Path:
    """The place that a page's `file` key names. It is always inside files/."""
    if not isinstance(relative, str) or not _PATH.fullmatch(relative):
        raise CrawlerError(f"a page names {relative!r} as its file, which is not a path under files/")
    return directory / relative


def save_bodies(directory: Path, records: Iterable[Record]) -> None:
    """Make bodies durable before any line names them. Doing it twice changes nothing."""
    folders = set()
    for record in records:
        if (body := record.parts.get("file")) is None:
            continue
        path = body_path(directory, record.data.get("file"))
        folders.add(path.parent)
        if not path.exists():
            disk.make_directory(path.parent)
            disk.replace(path, [body])
        elif path.read_bytes() != body:
            raise verify.foreign_file(path)
    for folder in folders:
        disk.sync_directory(folder)
