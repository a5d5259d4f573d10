"""From the scores of passages to the list that a search gives."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from crawler.index.passages import PassageTables, Place
from crawler.index.words import terms

_WEIGHT_OF_WORDS = 0.2
_LEAST_COSINE = 0.3
"""Below this, a passage that shares no word with the question is not about it."""
_SUPPORT = (0.3, 0.2, 0.1)
"""The shares of a page's next best scores that are added to its best."""
_LINKS_PENALTY = 0.5
"""What a passage of nothing but links loses. A table of contents names every topic and explains none."""
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^)\s]*+")
_FURTHER_PASSAGE = 0.5
"""What a passage is worth after a better one of the same page."""
_LEAST_REPEAT = 80


@dataclass(frozen=True, slots=True)
class SearchHit:
    """A passage that answers a query. Scores compare only within one search."""

    url: str
    title: str | None
    headings: list[str]
    text: str
    score: float


def blend(by_words: Mapping[int, float], cosines: Mapping[int, float]) -> dict[int, float]:
    """One score from both kinds, each first brought to a scale from 0 to 1."""
    best_by_words = max(by_words.values(), default=1)
    best_cosine = max([*cosines.values(), _LEAST_COSINE])
    return {
        passage: _WEIGHT_OF_WORDS * by_words.get(passage, 0) / best_by_words
        + (1 - _WEIGHT_OF_WORDS) * max(cosines.get(passage, 0), 0) / best_cosine
        for passage in by_words.keys() | cosines.keys()
        if passage in by_words or cosines[passage] >= _LEAST_COSINE
    }


def favour_exact(scores: Mapping[int, float], exact: Collection[int]) -> dict[int, float]:
    """A name or an error code means little to a model, and is found by its letters."""
    bonus = max(scores.values(), default=0)
    return {passage: score + bonus if passage in exact else score for passage, score in scores.items()}


def hits(tables: PassageTables, scores: Mapping[int, float], wanted: list[str]) -> Iterator[SearchHit]:
    """Best first. Passages that match only by one paragraph, which they share, count as one."""
    reasons = set()
    for score, passage, place in sorted(_by_page(tables, scores), key=lambda each: (-each[0], each[2].url)):
        context, text = tables.context_and_text(passage)
        reason = _reason_for_match(context, text, set(wanted))
        if reason is None or reason not in reasons:
            reasons.add(reason)
            yield SearchHit(place.url, place.title, place.headings, text, round(score, 4))


def _by_page(tables: PassageTables, scores: Mapping[int, float]) -> Iterator[tuple[float, int, Place]]:
    """A page's best passage gains from its others, which give way to the best of other pages."""
    pages = defaultdict(list)
    for passage, score in scores.items():
        if place := tables.first_place(passage):  # the word index may be one step behind the tables
            kept = 1 - _LINKS_PENALTY * _share_of_links(tables.context_and_text(passage)[1])
            pages[place.page].append((score * kept, passage, place))
    for passages in pages.values():
        (score, passage, place), *others = sorted(passages, reverse=True)
        yield (
            score + sum(share * other[0] for share, other in zip(_SUPPORT, others, strict=False)),
            passage,
            place,
        )
        for score, passage, place in others:
            yield score * _FURTHER_PASSAGE, passage, place


def _share_of_links(text: str) -> float:
    labels = sum(map(len, _LINK.findall(text)))
    return labels and labels / (labels + len(_LINK.sub("", text)))


def _reason_for_match(context: str, text: str, wanted: set[str]) -> tuple[str, frozenset[str]] | None:
    """The paragraph with most of the terms, and the terms that only the rest has. None if it is short."""
    matches = {line: wanted.intersection(terms(line)) for line in [context, *text.split("\n")] if line}
    best = max(matches, key=lambda line: len(matches[line]))
    if len(best) < _LEAST_REPEAT or best == context or not matches[best]:
        return None
    return best, frozenset(set().union(*matches.values()) - matches[best])
