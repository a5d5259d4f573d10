"""Bringing the embedded index up to date with its folder.

A page is known by the digest of its line. So whether the folder grew, rolled back or was refreshed, the work
is the same: add the lines that are new, then remove those that are gone. Each step is committed, and an
update that is stopped or killed goes on from there.
"""

from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection

import xxhash

from crawler.errors import UsageError
from crawler.index.embedded import EmbeddedIndex, write_lock
from crawler.index.pages import chunks_of, options_of, reading_progress, size_and_time, url_of
from crawler.index.progress import Progress, Stopped
from crawler.index.word_index import WordIndex
from crawler.output.lines import Line
from crawler.output.read.reader import Locator, lines_after
from crawler.output.read.view import View

_PAGES_A_COMMIT = 500
_ENTRIES_A_WRITE = 20_000


def update(index: EmbeddedIndex, view: View, progress: Progress) -> None:
    """Bring the index up to date. If `progress` raises Stopped, what was read by then can be searched."""
    if _is_current(index, view):
        return
    with write_lock(index.directory / "write.lock", progress):
        view = View(view.path)  # the search that held the lock may have seen a later folder
        if _is_current(index, view):
            return
        version, tables = _version(view), index.tables
        if not index.has_words():
            tables.database.execute("INSERT OR IGNORE INTO pending_passages SELECT id FROM passages")
            tables.database.execute("INSERT OR IGNORE INTO pending_pages SELECT id FROM pages")
        tables.set_fact("version", None)
        try:
            _read_folder(index, view, progress)
        except Stopped:
            _write_words(index)
            raise
        _write_words(index)
        tables.set_fact("version", version)
        tables.database.commit()


def _is_current(index: EmbeddedIndex, view: View) -> bool:
    return index.tables.fact("version") == _version(view) and index.has_words()


def _version(view: View) -> str:
    """Differs whenever the pages that the view gives may differ."""
    files = [(source.part, source.end, size_and_time(source)) for source in view.sources("pages")]
    checkpoint = (view.state.id, view.state.acknowledged) if view.state else None
    return xxhash.xxh3_128_hexdigest(repr((checkpoint, files)).encode())


def _history(view: View) -> str | None:
    """Names a run of pages that only ever grows, or is cut back. A recrawl's may also be rewritten."""
    if not view.state or view.state.recrawl:
        return None
    return f"{view.state.id} {view.shipped('pages')}"


def _appended_lines(index: EmbeddedIndex, view: View) -> Iterator[Line] | None:
    """The lines after the last one that was read, if the folder has only grown since."""
    history, cursor = _history(view), index.tables.fact("cursor")
    if not (history and cursor and history == index.tables.fact("history")):
        return None
    try:
        return lines_after(view, "pages", cursor)
    except UsageError:  # it rolled back
        return None


def _read_folder(index: EmbeddedIndex, view: View, progress: Progress) -> None:
    tables, database, options = index.tables, index.tables.database, options_of(view)
    appended = _appended_lines(index, view)
    has_others = appended is None and bool(database.execute("SELECT 1 FROM pages").fetchone())
    tables.set_fact("history", None if has_others else _history(view))
    database.execute("CREATE TEMP TABLE present (page INTEGER PRIMARY KEY)")
    added, report = 0, reading_progress(view, progress)
    for line in appended or view.lines("pages"):
        digest = xxhash.xxh3_128_digest(line.data)
        if (page_id := tables.page_with(digest)) is None:
            report(line)  # only here, so that an update that is often stopped still gets further each time
            page = line.parse()
            page_id = tables.add_page(digest, url_of(page), page.get("title"), chunks_of(page, options))
            added += 1
        database.execute("INSERT OR IGNORE INTO present VALUES (?)", [page_id])
        tables.set_fact("cursor", str(Locator.of(line)))
        if added == _PAGES_A_COMMIT:
            added = 0
            _commit(index)
    if has_others:
        _remove_absent(index)
        tables.set_fact("history", _history(view))


def _remove_absent(index: EmbeddedIndex) -> None:
    database = index.tables.database
    database.execute("CREATE TEMP TABLE absent AS SELECT id FROM pages WHERE id NOT IN present")
    for (page,) in database.execute("SELECT id FROM absent ORDER BY id DESC"):
        index.tables.remove_page(page)


def _commit(index: EmbeddedIndex) -> None:
    """Commit, and write passages to their word index. Pages wait for the end: a new link changes them."""
    database = index.tables.database
    database.commit()
    if database.execute("SELECT count(*) FROM pending_passages").fetchone()[0] >= _ENTRIES_A_WRITE:
        _write_pending(database, "pending_passages", index.passage_words, index.tables.passage_terms)


def _write_words(index: EmbeddedIndex) -> None:
    database = index.tables.database
    _write_pending(database, "pending_passages", index.passage_words, index.tables.passage_terms)
    _write_pending(database, "pending_pages", index.page_words, index.tables.page_terms)


def _write_pending(
    database: Connection, pending: str, words: WordIndex, terms_of: Callable[[int], Sequence[str] | None]
) -> None:
    """Write to `words` what the table `pending` names. It is committed first, so it never names less."""
    database.commit()
    batch = f"SELECT id FROM {pending} ORDER BY id LIMIT {_ENTRIES_A_WRITE}"
    while True:
        ids = [row[0] for row in database.execute(batch)]
        words.update((each, terms_of(each)) for each in ids)
        database.execute(f"DELETE FROM {pending} WHERE id IN ({batch})")
        database.commit()
        if len(ids) < _ENTRIES_A_WRITE:
            return
