"""From the scores of passages to the list that a search gives."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from crawler.index.passages import PassageTables, Place
from crawler.index.words import terms

_LEAST_REPEAT = 80


@dataclass(frozen=True, slots=True)
class SearchHit:
    """A passage that answers a query. Scores compare only within one search."""

    url: str
    title: str | None
    headings: list[str]
    text: str
    score: float


def favour_exact(scores: Mapping[int, float], exact: Collection[int]) -> dict[int, float]:
    """Put the `exact` passages first. A name or an error code means little to a model."""
    bonus = max(scores.values(), default=0)
    return {passage: score + bonus if passage in exact else score for passage, score in scores.items()}


def hits(tables: PassageTables, scores: Mapping[int, float], wanted: list[str]) -> Iterator[SearchHit]:
    """Best first. Passages that match only by one paragraph, which they share, count as one."""
    reasons = set()
    for score, passage, place in _best_first(tables, scores):
        context, text = tables.context_and_text(passage)
        reason = _reason_for_match(context, text, set(wanted))
        if reason is None or reason not in reasons:
            reasons.add(reason)
            yield SearchHit(place.url, place.title, place.headings, text, round(score, 4))


def _best_first(tables: PassageTables, scores: Mapping[int, float]) -> Iterator[tuple[float, int, Place]]:
    """Sort by score and then by URL, so that the order does not depend on that of the crawl."""
    for score, passages in groupby(sorted(scores, key=lambda each: -scores[each]), key=scores.__getitem__):
        places = {passage: place for passage in passages if (place := tables.first_place(passage))}
        for passage in sorted(places, key=lambda each: places[each].url):
            yield score, passage, places[passage]


def _reason_for_match(context: str, text: str, wanted: set[str]) -> tuple[str, frozenset[str]] | None:
    """The paragraph with most of the terms, and the terms that only the rest has. None if it is short."""
    matches = {line: wanted.intersection(terms(line)) for line in [context, *text.split("\n")] if line}
    best = max(matches, key=lambda line: len(matches[line]))
    if len(best) < _LEAST_REPEAT or best == context or not matches[best]:
        return None
    return best, frozenset(set().union(*matches.values()) - matches[best])
