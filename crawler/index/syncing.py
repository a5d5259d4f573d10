"""Making an index equal to an output folder.

Each run compares the whole folder with the rows that the index has, so a run that was killed needs no repair.
New rows are written before old ones are deleted, which lets a page that moved take its embeddings along.
"""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import orjson
from xxhash import xxh3_128_hexdigest

from crawler.errors import Refusal, UsageError, require_extra
from crawler.index.cuts import Cuts
from crawler.index.model_names import NO_MODEL
from crawler.index.pages import NoContent, chunks_of, options_of, reading_progress, text_to_embed
from crawler.index.progress import Progress, unreported
from crawler.index.target import ChunkRow, SyncTarget
from crawler.model.options import Options
from crawler.output.database import database
from crawler.output.read.view import View

if TYPE_CHECKING:
    from crawler.index.models import Embedder

_ROWS_A_WRITE = 64
_ROWS_A_DELETE = 1000
_LABEL = re.compile(r"[\w.:/-]{1,100}")
_TABLES = """
CREATE TABLE stored (id TEXT PRIMARY KEY, digest TEXT, embedding_digest TEXT) WITHOUT ROWID;
CREATE INDEX by_embedding ON stored (embedding_digest);
-- The folder's chunks. `row` is NULL for one that the index has already.
CREATE TABLE wanted (id TEXT UNIQUE, row BLOB);
"""


@dataclass(slots=True)
class SyncReport:
    """What a sync did, in chunks."""

    crawl: str
    """What the crawl's rows have in their `crawl` field."""
    written: int = 0
    embedded: int = 0
    deleted: int = 0
    unchanged: int = 0


def sync_folder(
    folder: Path,
    to: str,
    *,
    embed: str | None = None,
    label: str | None = None,
    target: SyncTarget | None = None,
    progress: Progress = unreported,
) -> SyncReport:
    view, model, target = View(folder), embed or NO_MODEL, target or _built_in_target(to)
    if gone := view.shipped("pages"):
        raise Refusal(f"part {gone[0]} of {folder} was moved away, so its rows would be deleted: put it back")
    report = SyncReport(_label_of(view, label))
    target.open(to, report.crawl)
    with closing(target), database() as plan:
        _check_model(stored_model := target.model(), model)
        exists = stored_model is not None
        plan.executescript(_TABLES)
        if exists:
            plan.executemany("INSERT INTO stored VALUES (?, ?, ?)", target.stored())
        _read_folder(view, plan, progress)
        total, changed = plan.execute("SELECT count(*), count(row) FROM wanted").fetchone()
        if not total:
            raise NoContent(folder)
        report.unchanged = total - changed
        embedder = _load(model) if changed and model != NO_MODEL else None
        for rows in _changed_rows(plan):
            progress("Writing chunks", report.written, changed)
            if embedder:
                rows = _with_embeddings(rows, embedder, target, plan, report)
            if not exists:
                target.create(model, len(rows[0].embedding or ()))
                exists = True
            target.write(rows)
            written = [(row.id, row.digest, row.embedding_digest) for row in rows]
            plan.executemany("INSERT OR REPLACE INTO stored VALUES (?, ?, ?)", written)
            report.written += len(rows)
        unwanted = plan.execute("SELECT id FROM stored WHERE id NOT IN (SELECT id FROM wanted)")
        while ids := [row[0] for row in unwanted.fetchmany(_ROWS_A_DELETE)]:
            progress("Deleting chunks", 0, 1)
            target.delete(ids)
            report.deleted += len(ids)
    return report


def _built_in_target(url: str) -> SyncTarget:
    if url.startswith(("postgresql://", "postgres://")):
        require_extra("postgresql", "psycopg")
        from crawler.index.postgresql import PostgresTarget

        return PostgresTarget()
    if url.startswith(("opensearch+https://", "opensearch+http://")):
        require_extra("opensearch", "opensearchpy")
        from crawler.index.opensearch import OpenSearchTarget

        return OpenSearchTarget()
    raise UsageError("name the index as postgresql://HOST/DATABASE or opensearch+https://HOST/INDEX")


def _label_of(view: View, label: str | None) -> str:
    if label is not None:
        if not _LABEL.fullmatch(label):
            raise UsageError("a label is 1 to 100 letters, digits and any of _ . : / -")
        return label
    if view.state is None:
        raise UsageError(f"{view.path} has no checkpoint.json to say whose rows these are: give a label")
    return view.state.first_id


def _check_model(stored: str | None, wanted: str) -> None:
    if stored not in (None, wanted):
        made = "without embeddings" if stored == NO_MODEL else f"with the model {stored!r}"
        raise Refusal(
            f"this index was made {made}, and its model cannot change: "
            "sync it as before, or name another table or index"
        )


def _load(model: str) -> "Embedder":
    require_extra("embed", "numpy")
    from crawler.index.models import load

    return load(model)


def _read_folder(view: View, plan: Connection, progress: Progress) -> None:
    """Fill the table `wanted`. This comes before any write, so an unreadable folder changes nothing."""
    options, report = options_of(view), reading_progress(view, progress)
    cuts = Cuts(view.path, options, plan)
    for line in view.lines("pages"):
        report(line)
        key = cuts.key(line)
        cut = cuts.earlier(key)
        if cut is not None and all(_is_stored(plan, *chunk) for chunk in cut):
            wanted: list[tuple[str, bytes | None]] = [(chunk_id, None) for chunk_id, _ in cut]
        else:
            rows = _rows_of(line.parse(), options)
            cut = [(row.id, row.digest) for row in rows]
            wanted = [
                (row.id, None if _is_stored(plan, row.id, row.digest) else orjson.dumps(row)) for row in rows
            ]
        plan.executemany("INSERT OR IGNORE INTO wanted VALUES (?, ?)", wanted)
        cuts.add(key, cut)
    cuts.save()


def _is_stored(plan: Connection, chunk_id: str, digest: str) -> bool:
    return bool(
        plan.execute("SELECT 1 FROM stored WHERE id = ? AND digest = ?", [chunk_id, digest]).fetchone()
    )


def _rows_of(page: dict[str, Any], options: Options) -> list[ChunkRow]:
    return [
        _row(chunk["id"], chunk["url"], page.get("title"), chunk["headings"], chunk["text"])
        for chunk in chunks_of(page, options)
    ]


def _row(chunk_id: str, url: str, title: str | None, headings: list[str], text: str) -> ChunkRow:
    fields: dict[str, Any] = {
        "url": url,
        "title": title and _without_nul(title),
        "headings": list(map(_without_nul, headings)),
        "text": _without_nul(text),
    }
    return ChunkRow(
        id=chunk_id,
        **fields,
        digest=xxh3_128_hexdigest(orjson.dumps(fields)),
        embedding_digest=xxh3_128_hexdigest(text_to_embed(fields["headings"], fields["text"]).encode()),
    )


def _without_nul(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL's text cannot hold one


def _changed_rows(plan: Connection) -> Iterator[list[ChunkRow]]:
    changed = plan.execute("SELECT row FROM wanted WHERE row IS NOT NULL")
    while rows := changed.fetchmany(_ROWS_A_WRITE):
        yield [ChunkRow(**orjson.loads(row)) for (row,) in rows]


def _with_embeddings(
    rows: list[ChunkRow], embedder: "Embedder", target: SyncTarget, plan: Connection, report: SyncReport
) -> list[ChunkRow]:
    """Add the embeddings. The model is asked only about texts for which no row of this crawl has one."""
    twins: dict[str, str] = {}
    for row in rows:
        twin = plan.execute(
            "SELECT id FROM stored WHERE embedding_digest = ? LIMIT 1", [row.embedding_digest]
        )
        twins |= {twin_id: row.embedding_digest for (twin_id,) in twin}
    stored = target.embeddings(list(twins)) if twins else {}
    known = {twins[twin_id]: embedding for twin_id, embedding in stored.items() if embedding}
    texts = {
        row.embedding_digest: text_to_embed(row.headings, row.text) or "-"  # an endpoint refuses an empty one
        for row in rows
        if row.embedding_digest not in known
    }
    if texts:
        known |= zip(texts, embedder.embed(list(texts.values())).tolist(), strict=True)
        report.embedded += len(texts)
    return [dataclasses.replace(row, embedding=known[row.embedding_digest]) for row in rows]
