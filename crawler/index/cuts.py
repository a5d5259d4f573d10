"""Which chunks each page gave in a folder's last sync, so that an unchanged page need not be cut again.

The file that says so only saves time. If it is missing, damaged or cannot be written, every page is cut.
"""

from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

import orjson
import xxhash

from crawler.index.location import index_directory
from crawler.model.options import Options
from crawler.output.database import database
from crawler.output.lines import Line

Cut = list[tuple[str, str]]
"""The id and the digest of each of a page's chunks."""
_TABLE = "CREATE TABLE {} (page BLOB PRIMARY KEY, cut BLOB) WITHOUT ROWID"


class Cuts:
    """Those of the last sync and of this one. They are tables of `plan`, so memory stays flat."""

    def __init__(self, folder: Path, options: Options, plan: Connection) -> None:
        self._folder, self._plan = folder, plan
        self._seed = xxhash.xxh3_64_intdigest(orjson.dumps(options.shaping_content()))
        plan.execute(_TABLE.format("earlier_cuts"))
        plan.execute(_TABLE.format("cuts"))
        with suppress(OSError), database(self._path()) as file:
            plan.executemany("INSERT INTO earlier_cuts VALUES (?, ?)", file.execute("SELECT * FROM cuts"))

    def _path(self) -> Path:
        return index_directory(self._folder, "sync") / "cuts.sqlite"

    def key(self, line: Line) -> bytes:
        """Differs whenever the page does, or an option by which it is cut."""
        return xxhash.xxh3_128_digest(line.data, self._seed)

    def earlier(self, key: bytes) -> Cut | None:
        row = self._plan.execute("SELECT cut FROM earlier_cuts WHERE page = ?", [key]).fetchone()
        return orjson.loads(row[0]) if row else None

    def add(self, key: bytes, cut: Cut) -> None:
        self._plan.execute("INSERT OR IGNORE INTO cuts VALUES (?, ?)", [key, orjson.dumps(cut)])

    def save(self) -> None:
        with suppress(OSError):
            path = self._path()
            path.unlink(missing_ok=True)
            with database(path) as file:
                file.execute(_TABLE.format("cuts"))
                file.executemany("INSERT INTO cuts VALUES (?, ?)", self._plan.execute("SELECT * FROM cuts"))
