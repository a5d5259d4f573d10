"""SQLite, for tables with a row a URL: they spill to disk, so memory stays flat."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection


@contextmanager
def database(path: Path | None = None) -> Iterator[Connection]:
    """One transaction on the file at `path`, or on a temporary one. Failures are OSError."""
    import sqlite3  # most runs never need it

    try:
        with closing(sqlite3.connect(path or "", check_same_thread=False)) as connection, connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise OSError(f"{path or 'a temporary file'}: {error}") from error
