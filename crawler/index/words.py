"""The terms of a text, which are what a search by words compares."""

import re

from crawler.content.chunking import plain_text
from crawler.content.words import pairs, split, stems

_ASKING_WORD = re.compile(
    "a|about|all|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|get|had|has|have|how"
    "|i|if|in|into|is|it|its|me|my|no|not|of|on|or|our|s|should|so|some|t|than|that|the|their|them|then"
    "|there|these|they|this|to|us|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)
_UNSPACED_ASKING = re.compile(
    "[请請][问問]|如何|怎[么麼][样樣]?|怎[样樣]|[为為]什[么麼]|是?什[么麼]是?|哪[里裡些个個]|[吗嗎呢]"
    "|どうやって|どのように|どうすれば|すればいい|とは何?|には|[でま]すか|ください|なぜ"
)
_NAME = re.compile(r"(?<!\w)[A-Za-z0-9]*+_\w++")
"""Such as max_wal_size. It is a term itself, beside its words."""
_OPERATOR = re.compile(r"""[-+*/<>=~!@#%^&|?:](?<![^\s"'`(].)[-+*/<>=~!@#%^&|?:]{1,3}+(?![^\s"'`),.])""")
"""Such as := or ->>, standing alone. The look back follows the first sign, which is faster."""
_MARKDOWN_SIGNS = {"##", "###", "####", "---"}
MOST_TERMS = 64


def terms(text: str) -> list[str]:
    """The terms of Markdown text. A script without spaces gives its characters, and each pair of them."""
    return plain_terms(plain_text(text))


def plain_terms(text: str) -> list[str]:
    words, runs = split(text)
    unspaced = [term for run in runs for term in (*run, *pairs(run))]
    return [*stems(words), *_names(text), *_operators(text), *unspaced]


def query_terms(query: str) -> list[str]:
    """The terms that a question is about. Nothing in it is an operator."""
    words, runs = split(query)
    runs = [part for run in runs for part in _UNSPACED_ASKING.split(run) if part] or runs
    unspaced = [term for run in runs for term in pairs(run) or [run]]
    telling = [word for word in words if not _ASKING_WORD.fullmatch(word)]
    operators = _operators(f"{query} {query.removesuffix('?')}")  # a last ? may be the operator's, or not
    found = [*stems(telling if telling or unspaced or operators else words), *_names(query), *operators]
    found += unspaced
    return list(dict.fromkeys(found))[:MOST_TERMS]


def _names(text: str) -> list[str]:
    return [name.lower() for name in _NAME.findall(text)] if "_" in text else []


def _operators(text: str) -> list[str]:
    return [signs for signs in _OPERATOR.findall(text) if signs not in _MARKDOWN_SIGNS]
