"""Reading a query: its language, the terms that it is about, and their other forms."""

import functools
import math
import re
from dataclasses import dataclass
from itertools import pairwise

import tantivy

from crawler.index.embedded import EmbeddedIndex
from crawler.index.passages import PassageTables
from crawler.index.word_index import Forms, WordIndex
from crawler.index.words import MOST_TERMS, plain_terms, query_terms

_OTHER_LANGUAGES = (
    "danish dutch finnish french german hungarian italian norwegian portuguese russian spanish swedish"
)
"""Those whose stop words Tantivy knows."""
_NOT_LATIN = re.compile(r"[^\W\x00-\u024f]")
_WORD = re.compile(r"\w+")
_ENGLISH_TERM = re.compile(r" (?:the|and|with|you|your|that|this|are) ")
_LEAST_ENGLISH_SHARE = 0.3
_SHORTEST_ROOT, _LONGEST_ENDING = 4, 3
_MOST_FORMS = 10
_WORTH_OF_OTHER_FORM = 0.7


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    forms: Forms
    rarity: dict[str, float]
    """Each term's inverse document frequency among the passages."""
    neighbours: list[str]
    """Each two words that follow one another, as terms with a space between and around them."""

    @property
    def terms(self) -> list[str]:
        return list(self.forms)


def read_question(query: str, index: EmbeddedIndex) -> Question:
    words = index.passage_words
    forms: Forms
    if is_english(query, index.tables):
        forms = {term: {term: 1} for term in query_terms(query)}
    else:
        wanted = query_terms(_without_stop_words(query)) or query_terms(query)
        forms = {term: _forms_of(term, words) for term in wanted}
    rarity = {term: -math.log(max(words.share_with("text", form) for form in forms[term])) for term in forms}
    neighbours = [f" {first} {second} " for first, second in pairwise(plain_terms(query)[:MOST_TERMS])]
    return Question(query, forms, rarity, neighbours)


def is_english(query: str, tables: PassageTables) -> bool:
    """Whether both the query and the crawl are in English."""
    if _NOT_LATIN.search(query):
        return False
    # One word more proves nothing: "man" and "die" are German stop words.
    if len(_stop_words_of_other_language(query)) > len(_stop_words(query, "english")) + 1:
        return False
    sample = tables.sample(100)
    english = [terms for terms in sample if _ENGLISH_TERM.search(f" {terms} ")]
    return len(english) >= _LEAST_ENGLISH_SHARE * len(sample)


@functools.cache
def _stop_word_remover(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stopword(language)).build()


def _stop_words(query: str, language: str) -> set[str]:
    words = _WORD.findall(query.lower())
    return set(words).difference(_stop_word_remover(language).analyze(" ".join(words)))


def _stop_words_of_other_language(query: str) -> set[str]:
    """The query's stop words in the language that has the most of them."""
    return max((_stop_words(query, language) for language in _OTHER_LANGUAGES.split()), key=len)


def _without_stop_words(query: str) -> str:
    """Drop the stop words. A manual seldom says "I" or "how", so these would count as telling words."""
    stop_words = _stop_words_of_other_language(query)
    return _WORD.sub(lambda word: "" if word[0].lower() in stop_words else word[0], query)


def _forms_of(term: str, words: WordIndex) -> dict[str, float]:
    """The term, those that differ from it only in their endings, and compounds that start with it.

    Terms are stemmed as English. This stands in for the stemmer of any other language.
    """
    if len(term) < _SHORTEST_ROOT or not term.isalpha():
        return {term: 1}
    root = term[: max(_SHORTEST_ROOT, len(term) - _LONGEST_ENDING)]
    others = [
        other
        for other in words.terms_starting("text", root, 10 * _MOST_FORMS)
        if len(other) <= len(term) + _LONGEST_ENDING or other.startswith(term)
    ]
    return dict.fromkeys(others[:_MOST_FORMS], _WORTH_OF_OTHER_FORM) | {term: 1}
