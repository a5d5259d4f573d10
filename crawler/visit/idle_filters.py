"""Finding the filters that match none of a crawl's URLs, and what was probably meant.

Each worker tries the links that it meets, and the frontier keeps the best finding for each filter.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from crawler.model.options import Options
from crawler.model.reports import Finding
from crawler.urls.rules import UrlFilter

_KINDS = ("paths", "path_patterns", "urls")
_MOST_FILTERS = 50
_MATCHED, _NO_REMEDY = 0, 99
_SPECIAL = re.compile(r"[.^$*+?()\[\]{}|\\]")


class Pattern(NamedTuple):
    kind: str
    """One of _KINDS."""
    text: str


class _Guess(NamedTuple):
    """A filter as it was given, at distance 0, or as it may have been meant."""

    distance: int
    pattern: Pattern
    matches: Callable[[str], bool]
    message: str


class FilterWatch:
    """What one worker has found of one crawl's filters. A filter costs nothing more once it has matched."""

    def __init__(self, options: Options) -> None:
        given = [
            (verb, Pattern(kind, text))
            for verb in ("include", "exclude")
            for kind in _KINDS
            for text in getattr(options, f"{verb}_{kind}")
        ]
        self.findings: dict[str, Finding] = {}
        self._guesses: dict[str, list[_Guess]] = {}
        for verb, pattern in given[:_MOST_FILTERS]:
            name = f"`{verb}_{pattern.kind}` '{pattern.text}'"
            self.findings[name] = Finding(
                name, _NO_REMEDY, f"{name} matched no URL: {_advice(verb, pattern)}"
            )
            self._guesses[name] = list(_guesses(name, verb, pattern))
        self._may_match = self._any_guess()

    def try_urls(self, urls: Iterable[str]) -> bool:
        """Returns whether the findings have changed."""
        has_changed = False
        for url in urls if any(self._guesses.values()) else ():
            if self._may_match(url):
                self._note(url)
                has_changed, self._may_match = True, self._any_guess()
        return has_changed

    def excuse_all(self) -> bool:
        """Some links will go unseen, so no filter can be said to be idle. Returns whether that is news."""
        is_news = any(self._guesses.values())
        self.findings, self._guesses = {name: Finding(name, _MATCHED, "") for name in self.findings}, {}
        return is_news

    def _note(self, url: str) -> None:
        for name, guesses in self._guesses.items():
            for position, guess in enumerate(guesses):
                if guess.matches(url):
                    self.findings[name] = Finding(name, guess.distance, guess.message and guess.message + url)
                    del guesses[position:]
                    break

    def _any_guess(self) -> Callable[[str], bool]:
        try:
            return _matcher([guess.pattern for guesses in self._guesses.values() for guess in guesses])
        except ValueError:  # too large as one expression
            return lambda url: any(
                each.matches(url) for guesses in self._guesses.values() for each in guesses
            )


def _matcher(patterns: Sequence[Pattern]) -> Callable[[str], bool]:
    return UrlFilter(*([each.text for each in patterns if each.kind == kind] for kind in _KINDS)).matches


def _advice(verb: str, pattern: Pattern) -> str:
    if pattern.kind != "urls" and "=" in pattern.text:
        return f"a path has no query, and `{verb}_urls` sees one"
    return "check its spelling"


def _guesses(name: str, verb: str, pattern: Pattern) -> Iterator[_Guess]:
    yield _Guess(_MATCHED, pattern, _matcher([pattern]), "")
    for distance, (hint, other) in enumerate(_likely_meant(pattern), 1):
        message = f"{name} matched no URL: {hint}. `{verb}_{other.kind}` '{other.text}' would match "
        try:
            yield _Guess(distance, other, _matcher([other]), message)
        except ValueError:  # a glob need not be a regular expression
            continue


def _likely_meant(pattern: Pattern) -> Iterator[tuple[str, Pattern]]:
    """The usual mistakes, each with the filter that would mend it."""
    kind, text = pattern
    pieces = re.split(r"\*+", text.strip("*"))
    literal = ".*".join(_SPECIAL.sub(r"\\\g<0>", piece) for piece in pieces)
    if kind == "paths":
        yield "a glob must match the whole path", Pattern(kind, text.rstrip("/*") + "/**")
        yield "a glob must match the whole path", Pattern(kind, "**/" + text.lstrip("/*"))
    elif kind == "path_patterns":
        yield "a path has no host or query", Pattern("urls", text)
    if kind == "urls":
        yield "it is a regular expression, in which ? and * are special", Pattern(kind, literal)
        yield "it is searched in the whole URL", Pattern("path_patterns", text)
    else:
        yield "a path has no query", Pattern("urls", literal)
    if kind == "paths":
        yield "a glob is no regular expression", Pattern("path_patterns", text.lstrip("*"))
    yield "case counts", Pattern("urls", "(?i)" + (literal if kind == "paths" else text))
