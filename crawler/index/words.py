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
_MOST_TERMS = 64
_WRITER_BYTES = 32_000_000
_CONTEXT_WEIGHT = 0.5


def terms(text: str) -> list[str]:
    """The terms of Markdown text. A script without spaces gives its characters, and each pair of them."""
    words, runs = split(plain_text(text))
    return [*stems(words), *(term for run in runs for term in (*run, *pairs(run)))]


def query_terms(query: str) -> list[str]:
    """The terms that a question is about. Nothing in it is an operator."""
    words, runs = split(query)
    unspaced = [term for run in runs for term in pairs(run) or [run]]
    telling = [word for word in words if not _ASKING_WORD.fullmatch(word)]
    return list(dict.fromkeys([*stems(telling if telling or unspaced else words), *unspaced]))[:_MOST_TERMS]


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

    @_own_errors()
    def best(self, wanted: list[str], limit: int) -> dict[int, float]:
        """The scores of the best passages that have any of these terms."""
        if not wanted or not self.exists():
            return {}
        clauses = []
        for term in wanted:
            in_text, in_context = (
                tantivy.Query.term_query(self._schema, field, term, "freq") for field in ("text", "context")
            )
            clauses += [in_text, tantivy.Query.boost_query(in_context, _CONTEXT_WEIGHT)]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, clause) for clause in clauses])
        searcher = self._open().searcher()
        hits = searcher.search(query, limit, count=False).hits
        ids = searcher.fast_field_values("passage", [address for _, address in hits])
        return {int(passage or 0): score for passage, (score, _) in zip(ids, hits, strict=True)}
