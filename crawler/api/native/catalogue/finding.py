"""Finding URLs in a catalogue."""

import sqlite3
from dataclasses import dataclass

from crawler.api.native.catalogue.table import Catalogue, searchable

_MOST_WORDS = 20
_CHANGED_URLS = """(
    SELECT changes.rowid AS rowid, changes.url, change, title, locator, stale, status_code,
        coalesce(kind, 'left_out') AS kind, coalesce(urls.words, changes.words) AS words,
        place, outcome, reason, duplicate_of, second
    FROM changes LEFT JOIN urls USING (key)
)"""


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a URL must be like. An empty value asks for nothing."""

    kind: str = ""
    outcome: str = ""
    change: str = ""
    section: str = ""
    words: str = ""
    """Each is somewhere in its address or title, in any case."""


def find(catalogue: Catalogue, wanted: Wanted, start: int, limit: int) -> tuple[list[sqlite3.Row], int]:
    """Some of the matching rows, in the order written, and how many match in all."""
    possible = {
        "? IN (kind, iif(stale, 'stored', kind))": wanted.kind,  # an earlier copy is a stored page too
        "outcome = ?": wanted.outcome,
        "change = ?": wanted.change,
        "instr(place, ?) = 1": wanted.section,
    }
    conditions = [(condition, value) for condition, value in possible.items() if value]
    conditions += [("instr(words, ?)", word) for word in searchable(wanted.words).split()[:_MOST_WORDS]]
    where = " AND ".join(condition for condition, _ in conditions) or "true"
    values = [value for _, value in conditions]
    # Reading the table in order is quicker than finding its rows by an index and sorting them.
    matching = f"FROM {_CHANGED_URLS if wanted.change else 'urls NOT INDEXED'} WHERE {where}"
    total = catalogue.database.execute(f"SELECT count(*) {matching}", values).fetchone()[0]
    some = f"SELECT * {matching} ORDER BY rowid LIMIT ? OFFSET ?"
    return catalogue.database.execute(some, [*values, limit, start]).fetchall(), total


def row_of(catalogue: Catalogue, url: str) -> sqlite3.Row | None:
    """The row of a URL in any of its spellings. A page that was redirected to it comes before its discard."""
    query = "SELECT * FROM urls WHERE key = :key OR final_key = :key ORDER BY kind != 'stored', key != :key"
    row: sqlite3.Row | None = catalogue.database.execute(query, {"key": catalogue.key_of(url)}).fetchone()
    return row
