"""The passages by their words: a Tantivy index, ranked by BM25."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy

from crawler.content.chunking import plain_text
from crawler.content.words import pairs, split, stems

_ASKING_WORD = re.compile(
    "a|about|all|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|get|had|has|have|how"
    "|i|if|in|into|is|it|its|me|my|no|not|of|on|or|our|s|should|so|some|t|than|that|the|their|them|then"
    "|there|these|they|this|to|us|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)
_NAME = re.compile(r"(?<!\w)[A-Za-z0-9]*+_\w++")
"""Such as max_wal_size. It is a term itself, beside its words."""
_MOST_TERMS = 64
_WRITER_BYTES = 32_000_000
_CONTEXT_WEIGHT = 0.25


def terms(text: str) -> list[str]:
    """The terms of Markdown text. A script without spaces gives its characters, and each pair of them."""
    words, runs = split(text := plain_text(text))
    return [*stems(words), *_names(text), *(term for run in runs for term in (*run, *pairs(run)))]


def query_terms(query: str) -> list[str]:
    """The terms that a question is about. Nothing in it is an operator."""
    words, runs = split(query)
    unspaced = [term for run in runs for term in pairs(run) or [run]]
    telling = [word for word in words if not _ASKING_WORD.fullmatch(word)]
    found = [*stems(telling if telling or unspaced else words), *_names(query), *unspaced]
    return list(dict.fromkeys(found))[:_MOST_TERMS]


def _names(text: str) -> list[str]:
    return [name.lower() for name in _NAME.findall(text)] if "_" in text else []


class WordIndexError(Exception):
    """The index's files cannot be read or written."""


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy raises no other kind
        raise WordIndexError(str(error)[:200]) from None


class WordIndex:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("passage", indexed=True, fast=True)
        for field in ("context", "text"):
            builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()

    def exists(self) -> bool:
        return self._directory.is_dir() and tantivy.Index.exists(str(self._directory))

    def _open(self) -> tantivy.Index:
        self._directory.mkdir(exist_ok=True)
        return tantivy.Index(self._schema, str(self._directory))

    @_own_errors()
    def update(self, passages: Iterable[tuple[int, str | None, str | None]]) -> None:
        """Take (id, context, text) in one step. One with no text is gone. Doing it twice is harmless."""
        writer = self._open().writer(_WRITER_BYTES, num_threads=1)
        try:
            for passage, context, text in passages:
                writer.delete_documents_by_term("passage", passage)
                if text is not None:
                    document = tantivy.Document()
                    document.add_integer("passage", passage)
                    document.add_text("context", " ".join(terms(context or "")))
                    document.add_text("text", " ".join(terms(f"{context}\n{text}")))
                    writer.add_document(document)
            writer.commit()
        finally:
            writer.wait_merging_threads()

    def best(self, wanted: list[str], limit: int) -> dict[int, float]:
        """The scores of the best passages that have any of these terms."""
        clauses = [self._term("text", term) for term in wanted]
        clauses += [
            tantivy.Query.boost_query(self._term("context", term), _CONTEXT_WEIGHT) for term in wanted
        ]
        return self._search(tantivy.Occur.Should, clauses, limit)

    def with_all(self, wanted: list[str], limit: int) -> set[int]:
        """Up to `limit` of the passages that have every one of these terms."""
        return set(self._search(tantivy.Occur.Must, [self._term("text", term) for term in wanted], limit))

    def _term(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, "freq")

    @_own_errors()
    def _search(self, occur: tantivy.Occur, clauses: list[tantivy.Query], limit: int) -> dict[int, float]:
        if not clauses or not self.exists():
            return {}
        query = tantivy.Query.boolean_query([(occur, clause) for clause in clauses])
        searcher = self._open().searcher()
        hits = searcher.search(query, limit, count=False).hits
        ids = searcher.fast_field_values("passage", [address for _, address in hits])
        return {int(passage or 0): score for passage, (score, _) in zip(ids, hits, strict=True)}
