"""Passages or pages by their terms: a Tantivy index, ranked by BM25."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import tantivy
from tantivy import Occur, Query

Forms = Mapping[str, Mapping[str, float]]
"""For each term of a question, the terms that match it, and what such a match is worth."""
_WRITER_BYTES = 32_000_000


class WordIndexError(Exception):
    """The index's files cannot be read or written."""


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy raises no other kind
        raise WordIndexError(str(error)[:200]) from None


class WordIndex:
    """An entry has an id, and in each field some terms with spaces between them."""

    def __init__(self, directory: Path, fields: Sequence[str]) -> None:
        self._directory, self._fields = directory, fields
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("id", indexed=True, fast=True)
        for field in fields:
            builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()

    def exists(self) -> bool:
        return self._directory.is_dir() and tantivy.Index.exists(str(self._directory))

    def _open(self) -> tantivy.Index:
        self._directory.mkdir(exist_ok=True)
        return tantivy.Index(self._schema, str(self._directory))

    @_own_errors()
    def update(self, entries: Iterable[tuple[int, Sequence[str] | None]]) -> None:
        """Take (id, fields) in one step. One with no fields is gone. Doing it twice is harmless."""
        writer = self._open().writer(_WRITER_BYTES, num_threads=1)
        try:
            for entry_id, fields in entries:
                writer.delete_documents_by_term("id", entry_id)
                if fields is not None:
                    document = tantivy.Document()
                    document.add_integer("id", entry_id)
                    for field, terms in zip(self._fields, fields, strict=True):
                        document.add_text(field, terms)
                    writer.add_document(document)
            writer.commit()
        finally:
            writer.wait_merging_threads()

    @cached_property
    def _searcher(self) -> tantivy.Searcher:
        """The entries as they are when first asked for. Before the first update there are none."""
        return (self._open() if self.exists() else tantivy.Index(self._schema)).searcher()

    @_own_errors()
    def share_with(self, field: str, term: str) -> float:
        """About what share of the entries have the term. It is above 0 and below 1."""
        total = self._searcher.num_docs
        return (min(self._searcher.doc_freq(field, term), total) + 0.5) / (total + 1)

    @_own_errors()
    def terms_starting(self, field: str, prefix: str, limit: int) -> list[str]:
        """The commonest first."""
        return [term for term, _ in self._searcher.terms_with_prefix(field, prefix, limit=limit)]

    def best(self, field: str, forms: Forms, limit: int) -> dict[int, float]:
        """The scores of the best entries that have any of these terms."""
        return self._search(self._any_of(field, forms), limit)

    def scores_of(self, ids: Collection[int], field: str, forms: Forms) -> dict[int, float]:
        """The scores of these entries."""
        among = Query.const_score_query(Query.term_set_query(self._schema, "id", list(ids)), 0)
        return self._search([(Occur.Must, among), *self._any_of(field, forms)], len(ids))

    def with_all(self, field: str, terms: Iterable[str], limit: int) -> set[int]:
        """Up to `limit` of the entries that have every one of these terms."""
        return set(self._search([(Occur.Must, self._term(field, term)) for term in terms], limit))

    def _any_of(self, field: str, forms: Forms) -> list[tuple[Occur, Query]]:
        """An entry with several forms of one term scores for the best of them."""
        clauses = []
        for term, worths in forms.items():
            if len(worths) == 1:  # among plain terms, Tantivy can skip the entries that cannot win
                query = self._term(field, term)
            else:
                each = [Query.boost_query(self._term(field, form), worth) for form, worth in worths.items()]
                query = Query.disjunction_max_query(each)
            clauses.append((Occur.Should, query))
        return clauses

    def _term(self, field: str, term: str) -> Query:
        return Query.term_query(self._schema, field, term, "freq")

    @_own_errors()
    def _search(self, clauses: list[tuple[Occur, Query]], limit: int) -> dict[int, float]:
        if not clauses or not limit:
            return {}
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return {int(entry_id or 0): score for entry_id, (score, _) in zip(ids, hits, strict=True)}
