"""A search of an output folder: update its index, then ask it by words and by meaning."""

import importlib.util
import os
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.content.document import well_formed
from crawler.errors import CrawlerError, UsageError, require_extra
from crawler.index import ranking, scoring
from crawler.index.embedded import EmbeddedIndex, open_index
from crawler.index.model_names import DEFAULT_MODEL, NO_MODEL
from crawler.index.pages import NoContent
from crawler.index.progress import Progress, Stopped, unreported
from crawler.index.question import is_english, read_question
from crawler.index.ranking import SearchHit
from crawler.index.update import update
from crawler.output.read.view import View

if TYPE_CHECKING:
    from crawler.index.models import Embedder

MOST_HITS = 1000
LONGEST_QUERY = 2000
_CANDIDATES = 200
_MOST_KEYWORDS, _MOST_EXACT = 3, 10
"""A query of so few words, all of which only so few passages have, is asking for just those passages."""
_MOST_EMBEDDED_UNASKED = 25_000


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[SearchHit]
    warning: str | None
    """Why the search was less than it could be."""
    is_partial: bool = False
    """Whether time ran out before the index was up to date."""


def search_folder(
    folder: Path,
    query: str,
    *,
    limit: int = 10,
    embed: str | None = None,
    progress: Progress = unreported,
    seconds: float | None = None,
) -> Found:
    """Update the folder's index, and find the passages that best answer `query`.

    With `seconds`, the update stops after about that long, and the next search goes on with it.
    """
    if not query.strip() or len(query) > LONGEST_QUERY:
        raise UsageError(f"write a query of 1 to {LONGEST_QUERY:,} characters")
    if not 1 <= limit <= MOST_HITS:
        raise UsageError(f"the limit must be from 1 to {MOST_HITS:,}")
    query, view = well_formed(query), View(folder)
    if seconds is not None:
        progress = _stopping_after(seconds, progress)
    with open_index(folder, progress) as index:
        try:
            update(index, view, progress)
            if index.tables.is_empty():
                raise NoContent(folder)
            embedder, warning = _prepare_model(
                index, query, embed or os.environ.get("CRAWLER_EMBED"), progress
            )
        except Stopped:
            warning = "the index is still being built: search again for better results"
            return Found(_ask(index, query, limit, None), warning, is_partial=True)
        return Found(_ask(index, query, limit, embedder), warning)


def _stopping_after(seconds: float, progress: Progress) -> Progress:
    """A Progress that raises Stopped once `seconds` have passed since its first report."""
    deadline = None

    def report(activity: str, done: int, total: int) -> None:
        nonlocal deadline
        deadline = deadline or time.monotonic() + seconds
        progress(activity, done, total)
        if time.monotonic() > deadline:
            raise Stopped

    return report


def _prepare_model(
    index: EmbeddedIndex, query: str, named: str | None, progress: Progress
) -> tuple["Embedder | None", str | None]:
    """The model to ask, once every passage has its vector, and a warning. Only a named one must work."""
    if named:
        return (None if named == NO_MODEL else _embed_with(index, named, progress)), None
    if not importlib.util.find_spec("onnxruntime") or not is_english(query, index.tables):
        return None, None  # the default model reads only English, and would spoil any other search
    if (earlier := index.tables.fact("model")) not in (None, DEFAULT_MODEL):
        return None, f"searched by words alone: name the model {earlier!r} again to search by meaning too"
    if (count := index.tables.unembedded(DEFAULT_MODEL)) > _MOST_EMBEDDED_UNASKED:
        return None, f"searched by words alone: name the model {DEFAULT_MODEL} to embed {count:,} passages"
    try:
        return _embed_with(index, DEFAULT_MODEL, progress), None
    except CrawlerError as error:
        return None, f"searched by words alone: {error}"


def _embed_with(index: EmbeddedIndex, model: str, progress: Progress) -> "Embedder":
    require_extra("embed", "numpy")
    from crawler.index import meanings, models

    embedder = models.load(model, quick=True)
    meanings.embed_passages(index, model, embedder, progress)
    return embedder


def _ask(index: EmbeddedIndex, query: str, limit: int, embedder: "Embedder | None") -> list[SearchHit]:
    index.tables.database.execute("BEGIN")  # one state of the tables, while another search may write
    question, count = read_question(query, index), max(_CANDIDATES, 2 * limit)
    passages, cosines = set(index.passage_words.best("text", question.forms, count)), None
    if embedder:
        from crawler.index.meanings import similarities

        cosines = similarities(index.tables, embedder, query, count, passages)
        passages |= {passage for passage, cosine in cosines.items() if cosine >= scoring.LEAST_COSINE}
    scores = scoring.scores(index, question, index.tables.candidates(passages), cosines)
    if len(query.split()) <= _MOST_KEYWORDS:
        exact = index.passage_words.with_all("text", question.terms, _MOST_EXACT + 1)
        if len(exact) <= _MOST_EXACT:
            scores = ranking.favour_exact(scores, exact)
    return list(islice(ranking.hits(index.tables, scores, question.terms), limit))
