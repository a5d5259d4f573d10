"""What `sync` asks of an index. PostgreSQL and OpenSearch are built in, and a plug-in can be another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkRow:
    """One chunk, as an index stores it."""

    id: str
    url: str
    title: str | None
    headings: list[str]
    text: str
    digest: str
    """Differs whenever a field above does."""
    embedding_digest: str
    """Equal for two rows whose embeddings are equal."""
    embedding: list[float] | None = None


@runtime_checkable
class SyncTarget(Protocol):
    """An index, seen through the rows of one crawl. It raises CrawlerError for what the user can mend."""

    def open(self, url: str, crawl: str) -> None:
        """Connect, and change nothing. Every later call is about the rows of `crawl` alone."""

    def model(self) -> str | None:
        """What `create` was given, or None if the index does not exist yet."""

    def create(self, model: str, dimensions: int) -> None:
        """Make the index, before its first rows. Without embeddings the arguments are "none" and 0."""

    def stored(self) -> Iterable[tuple[str, str, str]]:
        """The id, digest and embedding_digest of every row."""

    def embeddings(self, ids: Sequence[str]) -> Mapping[str, list[float]]:
        """The embeddings of these rows, by id."""

    def write(self, rows: Sequence[ChunkRow]) -> None:
        """Add these rows, or replace those with the same ids. Each must be stored whole or not at all."""

    def delete(self, ids: Sequence[str]) -> None:
        """Remove these rows."""

    def close(self) -> None:
        """Called after `open` has succeeded, also if a later call failed."""
