"""The tables of the embedded index: a folder's pages, and their distinct passages.

A *passage* is the text of a chunk, kept once however many pages have it. A *place* is where one page has it.
Its first place gives it its URL and its *context*, which is that page's title and the chunk's headings.
A *mention* is what one page says where it links to another. Terms are stored with a space between them.
"""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import orjson
import xxhash

from crawler.content.chunking import Chunk
from crawler.index.links import mentions, share_of_links, url_key
from crawler.index.words import plain_terms, terms

SCHEMA = """
PRAGMA page_size = 16384;  -- a passage would leave much of a smaller one empty
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE pages (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, url_key INTEGER, title TEXT,
    lead_terms TEXT);
CREATE INDEX pages_by_url ON pages (url_key);
CREATE TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, share_of_links REAL,
    context TEXT, context_terms TEXT, terms TEXT, text TEXT);
CREATE TABLE places (passage INTEGER, page INTEGER, url TEXT, headings TEXT, PRIMARY KEY (passage, page))
    WITHOUT ROWID;
CREATE INDEX places_by_page ON places (page);
CREATE TABLE mentions (page INTEGER, url_key INTEGER, terms TEXT);
CREATE INDEX mentions_by_page ON mentions (page);
CREATE INDEX mentions_by_url ON mentions (url_key);
-- What was added, changed or removed since its word index was last written.
CREATE TABLE pending_passages (id INTEGER PRIMARY KEY);
CREATE TABLE pending_pages (id INTEGER PRIMARY KEY);
-- One row a passage. The vector is NULL until it is embedded.
CREATE TABLE vectors (passage INTEGER PRIMARY KEY, vector BLOB);
CREATE INDEX unembedded ON vectors (passage) WHERE vector IS NULL;
COMMIT;
"""
MOST_MENTIONS = 100
"""No more mentions of one page are read."""
_LEAD_TERMS = 80


class PageTerms(NamedTuple):
    text: str
    lead: str
    """Of its title, the path of its URL, and its first lines."""
    mentions: str


class Candidate(NamedTuple):
    """A passage, as much of it as is needed to score it."""

    passage: int
    page: int
    terms: str
    share_of_links: float


class Place(NamedTuple):
    url: str
    title: str | None
    headings: list[str]


class PassageTables:
    """Reads and writes the tables. The caller commits."""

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
        """The terms of some passages from all over the crawl: their digests shuffle them."""
        rows = self.database.execute("SELECT terms FROM passages ORDER BY digest LIMIT ?", [count])
        return [row[0] for row in rows]

    def unembedded(self, model: str) -> int:
        """How many passages lack a vector of this model."""
        condition = "WHERE vector IS NULL" if self.fact("model") == model else ""
        return int(self.database.execute(f"SELECT count(*) FROM vectors {condition}").fetchone()[0])

    def page_with(self, digest: bytes) -> int | None:
        row = self.database.execute("SELECT id FROM pages WHERE digest = ?", [digest]).fetchone()
        return row[0] if row else None

    def add_page(self, digest: bytes, url: str, title: str | None, chunks: Sequence[Chunk]) -> int:
        execute = self.database.execute
        passages = [
            self._add_passage(context_of(title, chunk["headings"]), chunk["text"]) for chunk in chunks
        ]
        values = [digest, url_key(url), title, self._lead_terms(url, title, passages)]
        page: int = execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)", values).lastrowid or 0
        for chunk, passage in zip(chunks, passages, strict=True):
            place = [passage, page, chunk["url"], orjson.dumps(chunk["headings"])]
            execute("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", place)
        for key, said in mentions(url, [chunk["text"] for chunk in chunks]).items():
            execute("INSERT INTO mentions VALUES (?, ?, ?)", [page, key, " ".join(plain_terms(said))])
        self._mark_page_changed(page)
        return page

    def _add_passage(self, context: str, text: str) -> int:
        execute, digest = self.database.execute, xxhash.xxh3_128_digest(text.encode())
        if known := execute("SELECT id FROM passages WHERE digest = ?", [digest]).fetchone():
            return int(known[0])
        values = [digest, share_of_links(text), context, _spaced(context), _spaced(text), text]
        passage = execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0
        self._mark_passage_changed(passage)
        return passage

    def _lead_terms(self, url: str, title: str | None, passages: Iterable[int]) -> str:
        first: list[str] = []
        for passage in passages:
            [(stored,)] = self.database.execute("SELECT terms FROM passages WHERE id = ?", [passage])
            first += stored.split()
            if len(first) >= _LEAD_TERMS:
                break
        path = unquote("".join(url.split("/", 3)[3:]))
        return " ".join([*plain_terms(f"{title or ''} {path}"), *first[:_LEAD_TERMS]])

    def remove_page(self, page: int) -> None:
        """Forget a page. A passage that other pages have too stays, under the context of the next of them."""
        execute = self.database.execute
        passages = execute("SELECT passage FROM places WHERE page = ?", [page]).fetchall()
        self._mark_page_changed(page)
        execute("DELETE FROM mentions WHERE page = ?", [page])
        execute("DELETE FROM places WHERE page = ?", [page])
        execute("DELETE FROM pages WHERE id = ?", [page])
        for (passage,) in passages:
            if place := self.first_place(passage):
                context = context_of(place.title, place.headings)
                update = "UPDATE passages SET context = ?, context_terms = ? WHERE id = ? AND context != ?"
                if execute(update, [context, _spaced(context), passage, context]).rowcount:
                    self._mark_passage_changed(passage)
            else:
                execute("DELETE FROM passages WHERE id = ?", [passage])
                execute("DELETE FROM vectors WHERE passage = ?", [passage])
                execute("INSERT OR IGNORE INTO pending_passages VALUES (?)", [passage])

    def _mark_passage_changed(self, passage: int) -> None:
        self.database.execute("INSERT OR IGNORE INTO pending_passages VALUES (?)", [passage])
        self.database.execute("INSERT OR REPLACE INTO vectors VALUES (?, NULL)", [passage])

    def _mark_page_changed(self, page: int) -> None:
        """Queue the page for the word index, with the pages that it mentions."""
        self.database.execute(
            "INSERT OR IGNORE INTO pending_pages SELECT :page UNION ALL "
            "SELECT id FROM mentions JOIN pages USING (url_key) WHERE page = :page",
            {"page": page},
        )

    def passage_terms(self, passage: int) -> Sequence[str] | None:
        """The one field of its entry in a word index, or None if the passage is gone."""
        query = "SELECT context_terms || ' ' || terms FROM passages WHERE id = ?"
        row: Sequence[str] | None = self.database.execute(query, [passage]).fetchone()
        return row

    def page_terms(self, page: int) -> PageTerms | None:
        """The fields of its entry in a word index, or None if the page is gone."""
        execute = self.database.execute
        if not (row := execute("SELECT url_key, lead_terms FROM pages WHERE id = ?", [page]).fetchone()):
            return None
        key, lead = row
        text = execute("SELECT terms FROM places JOIN passages ON id = passage WHERE page = ?", [page])
        said = execute("SELECT terms FROM mentions WHERE url_key = ? LIMIT ?", [key, MOST_MENTIONS])
        return PageTerms(" ".join(each for (each,) in text), lead, " ".join(each for (each,) in said))

    def candidates(self, passages: Iterable[int]) -> list[Candidate]:
        """Those of these passages that still exist: a word index may be one step behind the tables."""
        rows = self.database.execute(
            "SELECT id, (SELECT min(page) FROM places WHERE passage = id), context_terms || ' ' || terms, "
            "share_of_links FROM passages WHERE id IN (SELECT value FROM json_each(?))",
            [orjson.dumps(list(passages)).decode()],
        )
        return [Candidate(*row) for row in rows]

    def titles_and_mention_counts(self, pages: Collection[int]) -> dict[int, tuple[str, int]]:
        rows = self.database.execute(
            "SELECT id, title, (SELECT count(*) FROM (SELECT 1 FROM mentions WHERE url_key = pages.url_key "
            "LIMIT ?)) FROM pages WHERE id IN (SELECT value FROM json_each(?))",
            [MOST_MENTIONS, orjson.dumps(list(pages)).decode()],
        )
        return {page: (title or "", count) for page, title, count in rows}

    def first_place(self, passage: int) -> Place | None:
        row = self.database.execute(
            "SELECT url, title, headings FROM places JOIN pages ON pages.id = page "
            "WHERE passage = ? ORDER BY page LIMIT 1",
            [passage],
        ).fetchone()
        return Place(row[0], row[1], orjson.loads(row[2])) if row else None

    def context_and_text(self, passage: int) -> tuple[str, str]:
        context, text = self.database.execute(
            "SELECT context, text FROM passages WHERE id = ?", [passage]
        ).fetchone()
        return context, text


def context_of(title: str | None, headings: Sequence[str]) -> str:
    """The headings, after the page's title unless that only repeats the first and adds the site's name."""
    if title and not (headings and headings[0].split() == title.split()[: len(headings[0].split())]):
        headings = [title[:300], *headings]
    return " > ".join(headings)


def _spaced(markdown: str) -> str:
    return " ".join(terms(markdown))
