"""The scores of a search's candidates, from what each passage says and what is known of its page.

A passage alone is weak evidence: many name a thing in passing. So a page's best passage also gains from the
page's other passages, from its whole text, its lead, and what other pages say of it. The weights were fitted
to the tuning questions of `scripts/benchmark index questions`, and rounded.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from crawler.index.embedded import EmbeddedIndex
from crawler.index.matching import matches
from crawler.index.passages import MOST_MENTIONS, Candidate
from crawler.index.question import Question


@dataclass(frozen=True, slots=True)
class _Weights:
    meaning: float
    terms: float
    nearness: float
    wording: float
    """These four make a passage's own score."""
    support: tuple[float, ...]
    """The shares of a page's next best scores that are added to its best."""
    page_fields: Mapping[str, float]
    popularity: float
    history: float
    """What a page of release notes loses: it names every feature once, as it was at the time."""


_BY_WORDS = _Weights(
    meaning=0,
    terms=3.3,
    nearness=3,
    wording=2,
    support=(0.12, 0.08, 0.04),
    page_fields={"text": 3.5, "lead": 2.4, "mentions": 1.8},
    popularity=1.8,
    history=1.2,
)
_WITH_MEANING = _Weights(
    meaning=6.5,
    terms=1.5,
    nearness=1.5,
    wording=1,
    support=(0.14, 0.09, 0.05),
    page_fields={"text": 3.5, "lead": 0.9, "mentions": 1.1},
    popularity=2,
    history=1.2,
)
LEAST_COSINE = 0.3
"""Below this, a passage that shares no word with the question is not about it."""
_LINKS_PENALTY = 0.5
"""What a passage of nothing but links loses. A table of contents names every topic and explains none."""
_FURTHER_PASSAGE = 0.5
"""What a passage is worth after a better one of the same page."""
_HISTORY_TITLE = re.compile(r"what.s new|change ?log|release notes|release v?\d", re.IGNORECASE)
_ASKS_FOR_HISTORY = re.compile(
    r"\b(?:s new|new in|changed|changes|change ?log|release[sd]?|added|version|v?\d+\.\d)", re.IGNORECASE
)


def scores(
    index: EmbeddedIndex,
    question: Question,
    candidates: Sequence[Candidate],
    cosines: Mapping[int, float] | None,
) -> dict[int, float]:
    """Each candidate's score, by its passage. `cosines` are with the question, if there is a model."""
    if not candidates:
        return {}
    weights = _BY_WORDS if cosines is None else _WITH_MEANING
    by_page = defaultdict(list)
    for candidate, own in zip(
        candidates, _own_scores(question, candidates, cosines or {}, weights), strict=True
    ):
        by_page[candidate.page].append((own, candidate.passage))
    found = {}
    for page, of_page in _page_scores(index, question, by_page, weights).items():
        (best, passage), *others = sorted(by_page[page], reverse=True)
        support = sum(share * own for share, (own, _) in zip(weights.support, others, strict=False))
        found[passage] = best + support + of_page
        found |= {other: _FURTHER_PASSAGE * (own + of_page) for own, other in others}
    return found


def _own_scores(
    question: Question, candidates: Sequence[Candidate], cosines: Mapping[int, float], weights: _Weights
) -> list[float]:
    best_cosine = max([*cosines.values(), LEAST_COSINE])
    found = []
    for candidate, match in zip(
        candidates, matches(question, [each.terms for each in candidates]), strict=True
    ):
        score = (
            weights.meaning * max(cosines.get(candidate.passage, 0), 0) / best_cosine
            + weights.terms * match.terms
            + weights.nearness * match.nearness
            + weights.wording * match.wording
        )
        found.append(score * (1 - _LINKS_PENALTY * candidate.share_of_links))
    return found


def _page_scores(
    index: EmbeddedIndex, question: Question, pages: Collection[int], weights: _Weights
) -> dict[int, float]:
    """What each page adds to the scores of its passages. It is never below 0."""
    found, wants_history = {}, _ASKS_FOR_HISTORY.search(question.text)
    for page, (title, mentions) in index.tables.titles_and_mention_counts(pages).items():
        found[page] = weights.popularity * math.log1p(mentions) / math.log1p(MOST_MENTIONS)
        if wants_history or not _HISTORY_TITLE.search(title):
            found[page] += weights.history
    for field, weight in weights.page_fields.items():
        by_field = index.page_words.scores_of(pages, field, question.forms)
        best = max(by_field.values(), default=0) or 1
        for page, score in by_field.items():
            found[page] += weight * score / best
    return found
