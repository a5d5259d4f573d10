"""Chunks in a PostgreSQL table, with their embeddings in a pgvector column."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from crawler.errors import CrawlerError, Refusal, UsageError
from crawler.index.target import ChunkRow

DEFAULT_TABLE = "tiptoe_chunks"
_TABLE_PARAMETER = re.compile(r"(?<=[?&])table=([^&]*)&?")
_COMMENT = "Chunks kept by Tiptoe. Embedding model: "
"""The table's comment says whose it is, and with the model's name after it, what its vectors mean."""
_COLUMNS = ["url", "title", "headings", "text", "digest", "embedding_digest"]
_MOST_INDEXED_DIMENSIONS = 2000  # pgvector's limit for HNSW
_LONGEST_NAME = 63


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        reason = error.diag.message_primary or str(error).strip().partition("\n")[0]
        raise CrawlerError(f"PostgreSQL: {' '.join(reason.split())}") from None


class PostgresTarget:
    def open(self, url: str, crawl: str) -> None:
        named = _TABLE_PARAMETER.search(url)
        self._name = unquote(named[1]) if named else DEFAULT_TABLE
        names = self._name.split(".")
        if len(names) > 2 or not all(0 < len(name.encode()) <= _LONGEST_NAME for name in names):
            raise UsageError(f"write the table as NAME or SCHEMA.NAME, each of 1 to {_LONGEST_NAME} bytes")
        self._table, self._crawl = sql.Identifier(*names), crawl
        address = _TABLE_PARAMETER.sub("", url).rstrip("?&")
        try:
            settings = conninfo_to_dict(address)
        except psycopg.Error:  # its message would repeat the password
            settings = None
        if settings is None or "@" in str(settings.get("host", "")).lstrip("@"):
            raise UsageError(
                "write the index as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?table=NAME, "
                "with special characters percent-encoded"
            )
        with _explained():
            timeout = settings.get("connect_timeout", 10)
            self._connection = psycopg.connect(
                address, autocommit=True, connect_timeout=timeout, client_encoding="utf8"
            )
            # Two syncs of one crawl take turns. The lock ends with the connection.
            self._execute("SELECT pg_advisory_lock(hashtext(%s), hashtext(%s))", self._name, crawl)

    def _execute(self, statement: str, *values: object) -> psycopg.Cursor:
        return self._connection.execute(self._naming_table(statement), values or None)

    def _naming_table(self, statement: str) -> sql.Composed:
        return sql.SQL(statement).format(table=self._table)

    @_explained()
    def model(self) -> str | None:
        [(table, comment)] = self._execute(
            "SELECT found, obj_description(found, 'pg_class') FROM to_regclass(%s) AS found",
            self._table.as_string(self._connection),
        )
        if table is None:
            return None
        if not (comment or "").startswith(_COMMENT):
            raise Refusal(f"the table {self._name!r} was not made by sync: name another with ?table=NAME")
        return str(comment.removeprefix(_COMMENT))

    @_explained()
    def create(self, model: str, dimensions: int) -> None:
        with self._connection.transaction():
            self._execute("SELECT pg_advisory_xact_lock(hashtext(%s))", _COMMENT)
            if self.model() == model:  # the sync of another crawl has just made it
                return
            self._execute(
                "CREATE TABLE {table} (crawl text, id text, url text NOT NULL, title text, "
                "headings text[] NOT NULL, text text NOT NULL, digest text NOT NULL, "
                "embedding_digest text NOT NULL, PRIMARY KEY (crawl, id))"
            )
            self._connection.execute(
                sql.SQL("COMMENT ON TABLE {} IS {}").format(self._table, _COMMENT + model)
            )
            if dimensions:
                self._execute("CREATE EXTENSION IF NOT EXISTS vector")
                self._execute(f"ALTER TABLE {{table}} ADD embedding vector({dimensions:d})")
            if 0 < dimensions <= _MOST_INDEXED_DIMENSIONS:
                self._execute("CREATE INDEX ON {table} USING hnsw (embedding vector_cosine_ops)")

    def stored(self) -> Iterator[tuple[str, str, str]]:
        query = self._naming_table("SELECT id, digest, embedding_digest FROM {table} WHERE crawl = %s")
        with _explained(), self._connection.transaction(), self._connection.cursor("stored") as cursor:
            cursor.itersize = 5000
            yield from cursor.execute(query, [self._crawl])

    @_explained()
    def embeddings(self, ids: Sequence[str]) -> dict[str, list[float]]:
        query = "SELECT id, embedding::real[] FROM {table} WHERE crawl = %s AND id = ANY(%s)"
        return dict(self._execute(query, self._crawl, list(ids)).fetchall())

    @_explained()
    def write(self, rows: Sequence[ChunkRow]) -> None:
        columns = dict.fromkeys(_COLUMNS, "%s")
        if rows[0].embedding is not None:
            columns["embedding"] = "%s::real[]::vector"
        statement = self._naming_table(
            f"INSERT INTO {{table}} (crawl, id, {', '.join(columns)}) "
            f"VALUES (%s, %s, {', '.join(columns.values())}) ON CONFLICT (crawl, id) DO UPDATE SET "
            + ", ".join(f"{column} = excluded.{column}" for column in columns)
        )
        values = [[self._crawl, row.id, *(getattr(row, column) for column in columns)] for row in rows]
        with self._connection.transaction():
            self._connection.cursor().executemany(statement, values)

    @_explained()
    def delete(self, ids: Sequence[str]) -> None:
        self._execute("DELETE FROM {table} WHERE crawl = %s AND id = ANY(%s)", self._crawl, list(ids))

    def close(self) -> None:
        self._connection.close()
