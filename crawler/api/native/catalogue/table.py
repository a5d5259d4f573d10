"""The catalogue: one row for each URL that has ended, in a temporary SQLite database.

It follows the folder as the sink writes, so each record is read once, and the workers do nothing for it.
"""

import sqlite3
import time
import weakref
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.model.options import QueryMode
from crawler.model.records import RETRYABLE
from crawler.output.read import reader
from crawler.output.read.stats import BROKEN
from crawler.output.read.view import View
from crawler.urls.normalise import key, request_url

FAILURES = BROKEN | RETRYABLE | {"blocked", "private_address", "too_large", "unreadable"}
"""The outcomes of URLs that should have given a page. The other discards were left out on purpose."""
_STREAMS = ("discarded", "changes", "pages")
_LONGEST_TITLE = 300
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE urls (
    key BLOB NOT NULL UNIQUE,
    final_key BLOB,             -- of the URL that a page's redirects ended at, if that is another
    kind TEXT NOT NULL,         -- stored, failed or left_out
    url TEXT NOT NULL,
    place TEXT NOT NULL,        -- see place_of
    words TEXT NOT NULL,        -- the URL and the title, as they are searched
    second INTEGER NOT NULL,    -- when it ended, in Unix time
    status_code INTEGER,
    title TEXT, locator TEXT, stale INTEGER,        -- of a page
    outcome TEXT, reason TEXT, duplicate_of TEXT    -- of a discard
);
CREATE INDEX by_final_key ON urls (final_key) WHERE final_key IS NOT NULL;
CREATE INDEX by_kind ON urls (kind, outcome, second);
CREATE INDEX by_place ON urls (place, kind);
CREATE TABLE changes (key BLOB NOT NULL UNIQUE, url TEXT NOT NULL, words TEXT NOT NULL, change TEXT NOT NULL);
"""
_ADD_PAGE = """
REPLACE INTO urls (key, url, place, words, second, status_code, kind, final_key, title, locator, stale)
VALUES (:key, :url, :place, :words, :second, :status_code, 'stored', :final_key, :title, :locator, :stale)
"""
_ADD_EARLIER_COPY = """
UPDATE urls SET title = :title, locator = :locator, stale = 1, words = :words
WHERE key = :key AND kind != 'stored'
"""
_ADD_DISCARD = """
REPLACE INTO urls (key, url, place, words, second, status_code, kind, outcome, reason, duplicate_of)
SELECT :key, :url, :place, :words, :second, :status_code, :kind, :outcome, :reason, :duplicate_of
WHERE NOT EXISTS (SELECT 1 FROM urls WHERE key = :key AND kind = 'stored')
"""


def place_of(url: str) -> str:
    """A URL's host and path. A section of a site is the start that some places share."""
    return url.partition("://")[2].partition("?")[0].partition("#")[0]


def searchable(text: str) -> str:
    return unquote(text).casefold()


def unix_second(timestamp: str) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp())


class Catalogue:
    """A page takes the place of its URL's discard, and a later discard that of an earlier one.

    Where a refresh failed and kept the earlier copy of a page, the row holds both.
    """

    def __init__(self, query_mode: QueryMode) -> None:
        # With no name, SQLite keeps 2 MB in memory, and the rest in a file that goes when it is closed.
        self.database = sqlite3.connect("", check_same_thread=False)
        self.database.row_factory = sqlite3.Row
        self.database.executescript(_SCHEMA)
        weakref.finalize(self, self.database.close)
        self.is_partial = False
        """Whether the last update ran out of time."""
        self._query_mode: QueryMode = query_mode
        self._folder_id: str | None = None
        self._cursors: dict[str, str] = {}

    def key_of(self, url: str) -> bytes:
        return key(request_url(url, self._query_mode), self._query_mode)

    def update(self, view: View, seconds: float) -> None:
        """Add what has been written since the last update, for about `seconds` at most."""
        deadline = time.monotonic() + seconds
        folder_id = view.state.id if view.state else None
        if folder_id != self._folder_id:  # it was refreshed
            self._folder_id = folder_id
            self._clear()
        try:
            self.is_partial = not self._read(view, deadline)
        except UsageError:  # a cursor's line is gone: the folder was rolled back after a crash
            self._clear()
            self.is_partial = not self._read(view, deadline)
        self.database.commit()

    def _clear(self) -> None:
        self.database.executescript("DELETE FROM urls; DELETE FROM changes")
        self._cursors.clear()

    def _read(self, view: View, deadline: float) -> bool:
        """Returns whether it reached the end."""
        for stream in _STREAMS:
            for line in reader.lines_after(view, stream, self._cursors.get(stream, reader.START)):
                locator = str(reader.Locator.of(line))
                if stream == "pages":
                    self._add_page(line.parse(), locator)
                elif stream == "discarded":
                    self._add_discard(line.parse())
                else:
                    self._add_change(line.parse())
                self._cursors[stream] = locator
                if time.monotonic() > deadline:
                    return False
        return True

    def _add_page(self, page: dict[str, Any], locator: str) -> None:
        url, final_url = page["url"], page["final_url"]
        title = (page["title"] or "")[:_LONGEST_TITLE]
        was_redirected = final_url != url
        row = {
            "key": self.key_of(url),
            "final_key": self.key_of(final_url) if was_redirected else None,
            "url": url,
            "place": place_of(final_url),
            "words": searchable(f"{title} {url} {final_url if was_redirected else ''}"),
            "second": unix_second(page["fetched_at"]),
            "status_code": page["status_code"],
            "title": title or None,
            "locator": locator,
            "stale": "stale" in page,
        }
        if row["stale"] and self.database.execute(_ADD_EARLIER_COPY, row).rowcount:
            return
        self.database.execute(_ADD_PAGE, row)

    def _add_discard(self, discard: dict[str, Any]) -> None:
        url = discard["url"]
        row = {
            "key": self.key_of(url),
            "place": place_of(url),
            "words": searchable(url),
            "second": unix_second(discard["discarded_at"]),
            "kind": "failed" if discard["outcome"] in FAILURES else "left_out",
            "duplicate_of": None,
        }
        self.database.execute(_ADD_DISCARD, row | discard)

    def _add_change(self, change: dict[str, Any]) -> None:
        url = change["url"]
        row = (self.key_of(url), url, searchable(url), change["change"])
        self.database.execute("REPLACE INTO changes VALUES (?, ?, ?, ?)", row)
