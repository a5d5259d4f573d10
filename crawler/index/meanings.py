"""The passages by their meaning: one vector each, all compared with the question's."""

import heapq

import numpy

from crawler.index.embedded import EmbeddedIndex, write_lock
from crawler.index.models import Embedder
from crawler.index.pages import text_to_embed
from crawler.index.passages import PassageTables
from crawler.index.progress import Progress

_TEXTS_A_BATCH = 32
_VECTORS_A_READ = 2048


def embed_passages(index: EmbeddedIndex, model: str, embedder: Embedder, progress: Progress) -> None:
    """Give each passage that lacks one a vector of this model. Each batch is kept as soon as it is made."""
    tables, database = index.tables, index.tables.database
    if not tables.unembedded(model):
        return
    with write_lock(index.directory / "write.lock", progress):
        if tables.fact("model") != model:
            embedder.embed(["test"])  # a model that does not work must not cost the vectors of one that did
            database.execute("UPDATE vectors SET vector = NULL WHERE vector IS NOT NULL")
            tables.set_fact("model", model)
            database.commit()
        done, total = 0, tables.unembedded(model)
        waiting = "SELECT passage FROM vectors WHERE vector IS NULL LIMIT ?"
        while passages := [row[0] for row in database.execute(waiting, [_TEXTS_A_BATCH])]:
            progress("Embedding passages", done, total)
            texts = [
                text_to_embed([context], text) for context, text in map(tables.context_and_text, passages)
            ]
            rows = zip(map(bytes, embedder.embed(texts)), passages, strict=True)
            database.executemany("UPDATE vectors SET vector = ? WHERE passage = ?", rows)
            database.commit()
            done += len(passages)


def similarities(
    tables: PassageTables, embedder: Embedder, query: str, limit: int, also: set[int]
) -> dict[int, float]:
    """The cosine with the query of the `limit` nearest passages, and of those in `also`."""
    wanted = embedder.embed([query])[0]
    nearest: list[tuple[float, int]] = []
    found: dict[int, float] = {}
    stored = tables.database.execute(
        "SELECT passage, vector FROM vectors WHERE length(vector) = ?", [wanted.nbytes]
    )
    while rows := stored.fetchmany(_VECTORS_A_READ):
        passages, vectors = zip(*rows, strict=True)
        cosines = (
            numpy.frombuffer(b"".join(vectors), numpy.float32).reshape(len(rows), -1) @ wanted
        ).tolist()
        scored = list(zip(cosines, passages, strict=True))
        found |= {passage: cosine for cosine, passage in scored if passage in also}
        nearest = heapq.nlargest(limit, nearest + scored)
    return found | {passage: cosine for cosine, passage in nearest}
