"""Firecrawl's path filters are regular expressions. Those that globs can express are rewritten.

Workers never run a caller's expression, since one that backtracks would stall every crawl.
"""

import re
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from crawler.errors import UsageError

_MOST_GLOBS = 64
_ANYTHING, _SEGMENT, _START, _END = "\x00", "\x01", "\x02", "\x03"


def _spellings(items: Any) -> list[str]:
    """Each way through a parsed expression, as its literal text and the four marks above."""
    found = [""]
    for kind, value in items:
        choices = _choices(str(kind), value)
        found = [head + tail for head in found for tail in choices]
        if len(found) > _MOST_GLOBS:
            raise ValueError
    return found


def _choices(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL" and value >= ord(" ") and chr(value) not in "*%":
        return [chr(value)]
    if kind == "ANY":  # nearly always meant as a dot, as in index.html
        return ["."]
    if kind == "AT" and str(value) in ("AT_BEGINNING", "AT_END"):
        return [_START if str(value) == "AT_BEGINNING" else _END]
    if kind == "IN":
        return [choice for member, each in value for choice in _choices(str(member), each)]
    if kind == "BRANCH":
        return [choice for branch in value[1] for choice in _spellings(branch)]
    if kind == "SUBPATTERN" and not (value[1] or value[2]):
        return _spellings(value[3])
    if kind in ("MAX_REPEAT", "MIN_REPEAT"):
        return _repeats(*value)
    raise ValueError


def _repeats(least: int, most: int, item: Any) -> list[str]:
    repeated = [(str(kind), value) for kind, value in item]
    if (least, most) == (0, 1):
        return ["", *_spellings(item)]
    if least <= 1 and most == _parser.MAXREPEAT:
        if repeated == [("ANY", None)]:
            return [_ANYTHING]
        if repeated == [("NOT_LITERAL", ord("/"))]:
            return [_SEGMENT]
        if repeated == [("LITERAL", ord("/"))]:  # as in /blog/*
            return ["", "/"][least:]
    raise ValueError


def _glob(spelling: str) -> str:
    text = spelling[1:] if spelling.startswith(_START) else _ANYTHING + spelling
    text = text[:-1] if text.endswith(_END) else text + _ANYTHING
    if _START in text or _END in text:
        raise ValueError
    text = re.sub(f"[{_ANYTHING}{_SEGMENT}]+", lambda run: "**" if _ANYTHING in run[0] else "*", text)
    return re.sub(r"/\*\*(?=/|$)", "/*/**", text)  # a glob's /** also matches nothing, slash and all


def globs(pattern: str) -> list[str]:
    """The globs that match the paths in which `pattern` is found."""
    try:
        parsed = _parser.parse(pattern)
        if parsed.state.flags != re.UNICODE:
            raise ValueError
        return [_glob(spelling) for spelling in _spellings(parsed)]
    except (ValueError, re.error, RecursionError, OverflowError):
        raise UsageError(
            f"the path filter {pattern!r} is not supported: use only text, ^, $, .*, [^/]*, ? and (a|b), "
            "or a glob such as /docs/**"
        ) from None


def path_filters(patterns: list[str], *, regular: bool) -> Iterator[str]:
    """`regular` says what a pattern is if it could be either a glob or an expression."""

    def is_regular(pattern: str) -> bool:
        return "**" not in pattern and (regular or bool(re.search(r"\.[*+]|^\^|\$$|\\", pattern)))

    return (glob for each in patterns for glob in (globs(each) if is_regular(each) else [each]))
