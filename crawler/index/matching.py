"""How well a passage's words match a question: which terms it has, how near each other, and in what order."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from crawler.index.question import Question

_SATURATION = 1.2
"""BM25's k1."""
_LENGTH_PENALTY = 0.3
"""BM25's b. The usual 0.75 would favour stubs: a long passage has more to say, and is not wordy."""
_NEAR = 5
"""The most words from one term to another that is near it."""


class Match(NamedTuple):
    """Each part is 0 for no match, and about 1 for a good one."""

    terms: float
    nearness: float
    wording: float
    """High where the passage has the question word for word, as it has a quoted error message."""


def matches(question: Question, passages: Sequence[str]) -> list[Match]:
    """How well each passage matches. A passage is given as its terms, with spaces between."""
    term_of = {form: (term, worth) for term, forms in question.forms.items() for form, worth in forms.items()}
    term_of |= {term: (term, 1) for term in question.forms}
    usual_length = fmean(map(len, passages))
    found = []
    for passage in passages:
        places = [(place, *term_of[word]) for place, word in enumerate(passage.split()) if word in term_of]
        by_terms = _bm25(question, places, len(passage) / usual_length)
        found.append(Match(by_terms, _nearness(question, places), _wording(question, passage)))
    best = max(match.terms for match in found) or 1
    return [Match(match.terms / best, match.nearness, match.wording) for match in found]


def _saturated(count: float) -> float:
    return count * (_SATURATION + 1) / (count + _SATURATION)


def _bm25(question: Question, places: list[tuple[int, str, float]], relative_length: float) -> float:
    counts: dict[str, float] = defaultdict(float)
    for _, term, worth in places:
        counts[term] += worth
    dilution = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_length
    return sum(question.rarity[term] * _saturated(count / dilution) for term, count in counts.items())


def _nearness(question: Question, places: list[tuple[int, str, float]]) -> float:
    """Like BM25, over the pairs of different terms that stand near each other."""
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for number, (place, term, _) in enumerate(places):
        for later_place, other, _ in places[number + 1 : number + 1 + _NEAR]:
            if later_place - place > _NEAR:
                break
            if other != term:
                counts[(term, other) if term < other else (other, term)] += 1
    if not counts:
        return 0
    rarity = question.rarity
    total = sum((rarity[term] + rarity[other]) * _saturated(count) for (term, other), count in counts.items())
    return total / (sum(rarity.values()) * (len(rarity) - 1))


def _wording(question: Question, passage: str) -> float:
    """The share of the question's word pairs that the passage has. It is squared, since most have a few."""
    padded = f" {passage} "
    shared = sum(pair in padded for pair in question.neighbours)
    return (shared / len(question.neighbours)) ** 2 if shared else 0
