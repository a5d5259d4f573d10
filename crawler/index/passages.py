"""The tables of the embedded index: a folder's pages, and their distinct passages.

A *passage* is the text of a chunk, kept once however many pages have it. A *place* is where one page has it.
Its first place gives it its URL and its *context*, which is that page's title and the chunk's headings.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson
import xxhash

from crawler.content.chunking import Chunk

SCHEMA = """
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE pages (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, title TEXT);
CREATE TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, context TEXT, text TEXT);
CREATE TABLE places (passage INTEGER, page INTEGER, url TEXT, headings TEXT, PRIMARY KEY (passage, page))
    WITHOUT ROWID;
CREATE INDEX places_by_page ON places (page);
-- The passages that were added, changed or removed since the word index was last written.
CREATE TABLE pending (passage INTEGER PRIMARY KEY);
-- One row a passage. The vector is NULL until it is embedded.
CREATE TABLE vectors (passage INTEGER PRIMARY KEY, vector BLOB);
CREATE INDEX unembedded ON vectors (passage) WHERE vector IS NULL;
COMMIT;
"""


class Place(NamedTuple):
    page: int
    url: str
    title: str | None
    headings: list[str]


class PassageTables:
    """The caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def fact(self, name: str) -> str | None:
        row = self.database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def set_fact(self, name: str, value: str | None) -> None:
        self.database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def is_empty(self) -> bool:
        return not self.database.execute("SELECT 1 FROM passages LIMIT 1").fetchone()

    def sample(self, count: int) -> list[str]:
        """The texts of some passages from all over the crawl: their digests shuffle them."""
        rows = self.database.execute("SELECT text FROM passages ORDER BY digest LIMIT ?", [count])
        return [text for (text,) in rows]

    def unembedded(self, model: str) -> int:
        """How many passages lack a vector of this model."""
        condition = "WHERE vector IS NULL" if self.fact("model") == model else ""
        return int(self.database.execute(f"SELECT count(*) FROM vectors {condition}").fetchone()[0])

    def page_with(self, digest: bytes) -> int | None:
        row = self.database.execute("SELECT id FROM pages WHERE digest = ?", [digest]).fetchone()
        return row[0] if row else None

    def add_page(self, digest: bytes, title: str | None, chunks: Iterable[Chunk]) -> int:
        execute = self.database.execute
        page: int = execute("INSERT INTO pages VALUES (NULL, ?, ?)", [digest, title]).lastrowid or 0
        for chunk in chunks:
            text_digest = xxhash.xxh3_128_digest(chunk["text"].encode())
            if known := execute("SELECT id FROM passages WHERE digest = ?", [text_digest]).fetchone():
                passage = known[0]
            else:
                values = [text_digest, _context(title, chunk["headings"]), chunk["text"]]
                passage = execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", values).lastrowid or 0
                self._mark_changed(passage)
            place = [passage, page, chunk["url"], orjson.dumps(chunk["headings"])]
            execute("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", place)
        return page

    def remove_page(self, page: int) -> None:
        """A passage that other pages have too stays, under the context of the next of them."""
        execute = self.database.execute
        passages = execute("SELECT passage FROM places WHERE page = ?", [page]).fetchall()
        execute("DELETE FROM places WHERE page = ?", [page])
        execute("DELETE FROM pages WHERE id = ?", [page])
        for (passage,) in passages:
            if place := self.first_place(passage):
                values = {"id": passage, "context": _context(place.title, place.headings)}
                update = "UPDATE passages SET context = :context WHERE id = :id AND context != :context"
                if execute(update, values).rowcount:
                    self._mark_changed(passage)
            else:
                execute("DELETE FROM passages WHERE id = ?", [passage])
                execute("DELETE FROM vectors WHERE passage = ?", [passage])
                execute("INSERT OR IGNORE INTO pending VALUES (?)", [passage])

    def _mark_changed(self, passage: int) -> None:
        self.database.execute("INSERT OR IGNORE INTO pending VALUES (?)", [passage])
        self.database.execute("INSERT OR REPLACE INTO vectors VALUES (?, NULL)", [passage])

    def first_place(self, passage: int) -> Place | None:
        row = self.database.execute(
            "SELECT page, url, title, headings FROM places JOIN pages ON pages.id = page "
            "WHERE passage = ? ORDER BY page LIMIT 1",
            [passage],
        ).fetchone()
        return Place(row[0], row[1], row[2], orjson.loads(row[3])) if row else None

    def context_and_text(self, passage: int) -> tuple[str, str]:
        context, text = self.database.execute(
            "SELECT context, text FROM passages WHERE id = ?", [passage]
        ).fetchone()
        return context, text


def _context(title: str | None, headings: Sequence[str]) -> str:
    """A page's title usually repeats its first heading, and adds only the site's name."""
    if title and not (headings and headings[0].split() == title.split()[: len(headings[0].split())]):
        headings = [title[:300], *headings]
    return " > ".join(headings)
