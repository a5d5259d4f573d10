"""Relevance to a topic: the BM25 content filter and the best-first strategy."""

import re
from collections import Counter
from urllib.parse import unquote

from crawler.content.boilerplate import subtract
from crawler.content.document import Document
from crawler.content.readable import readable
from crawler.content.words import pairs, split, stems
from crawler.errors import UsageError
from crawler.limits import MAX_RANK

DEFAULT_THRESHOLD = 0.3

# BM25's usual constants. A fixed typical length stands in for the corpus, which a crawl has not seen yet.
_K1, _B, _TYPICAL_WORDS = 1.2, 0.75, 1000
_TITLE_WEIGHT, _URL_WEIGHT = 3, 1
_MOST_CHARACTERS = 1_000_000

_STOP_WORDS = re.compile(
    "a|about|an|and|are|as|at|by|do|for|from|how|in|is|of|on|or|the|to|what|with"
    "|da|das|de|del|der|des|di|die|du|el|en|et|la|le|les|und|y"
)


def _count(text: str) -> tuple[Counter[str], float]:
    """How often each term occurs in a text, and its length in words."""
    words, runs = split(text[:_MOST_CHARACTERS])
    counts = Counter("".join(runs))
    for run in runs:
        counts.update(pairs(run))
    distinct = Counter(words)
    for stem, count in zip(stems(distinct), distinct.values(), strict=True):
        counts[stem] += count
    return counts, len(words) + sum(map(len, runs)) / 2


def _terms(topic: str) -> list[str]:
    words, runs = split(topic)
    telling = [word for word in words if not _STOP_WORDS.fullmatch(word)] or words
    terms = [*stems(telling), *(term for run in runs for term in pairs(run) or [run])]
    if not terms:
        raise UsageError("`topic` has no words in it: describe what you are after, such as 'solar panels'")
    return list(dict.fromkeys(terms))


def _address(url: str) -> str:
    """A URL's path and query as text. The host is left out, since a whole site shares it."""
    return unquote(url.partition("://")[2].partition("/")[2])


def page_text(document: Document) -> str:
    """What the filter reads: the page without its navigation, which names every topic on the site."""
    return subtract(readable(document)).to_text() or readable(document).to_text()


class Bm25Filter:
    """Rejects pages whose relevance to `topic` is under `threshold`."""

    def __init__(self, topic: str, threshold: float = DEFAULT_THRESHOLD) -> None:
        self.terms = _terms(topic)
        self.threshold = threshold

    def score(self, url: str, title: str, text: str) -> float:
        """BM25F as a share of its upper bound, from 0 to 1, with every term of the topic weighted alike."""
        in_text, length = _count(text)
        in_title, in_url = _count(title)[0], _count(_address(url))[0]
        dilution = 1 - _B + _B * length / _TYPICAL_WORDS
        frequencies = [
            in_text[term] / dilution + _TITLE_WEIGHT * in_title[term] + _URL_WEIGHT * in_url[term]
            for term in self.terms
        ]
        return sum(frequency / (frequency + _K1) for frequency in frequencies) / len(self.terms)

    def reject(self, url: str, title: str, text: str) -> str | None:
        score = self.score(url, title, text)
        if score >= self.threshold:
            return None
        return f"relevance {int(score * 1000) / 1000:g} is under {self.threshold:g}"


class BestFirst:
    """Ranks links that name the topic ahead of all others, which keep their breadth-first order."""

    _DEPTHS = 4
    """Three grades of relevance share the first 12 ranks, which leaves a rank for every depth up to 500."""

    def __init__(self, topic: str) -> None:
        self.terms = _terms(topic)

    def rank(self, url: str, text: str, depth: int) -> int:
        in_url, in_text = _count(_address(url))[0], _count(text)[0]
        # A URL describes the whole page, while a link's text may describe one section of it.
        weights = [1 if term in in_url else 0.7 if term in in_text else 0 for term in self.terms]
        share, hops = sum(weights) / len(weights), max(depth - 1, 0)
        if not share:
            return min(3 * self._DEPTHS + hops, MAX_RANK)
        if share > 0.8:
            grade = 0
        elif share > 0.5:
            grade = 1
        else:
            grade = 2
        return grade * self._DEPTHS + min(hops, self._DEPTHS - 1)
