"""Telling, from the URL alone, that a site is making up links without end."""

import re
from collections import Counter
from itertools import groupby

_MAX_SEGMENTS = 48
_MAX_PATH_REPEATS = 12
_MAX_COPIED_PARAMETERS = 3
_MAX_VALUES = 16
_MAX_ARRAY_VALUES = 200
_MAX_NESTED_QUERIES = 4

_OVER_ESCAPED = re.compile(r"%252525[0-9A-Fa-f]{2}|(?:amp(?:;|%(?:25){0,2}3[Bb])){4}")
_QUERY_START = re.compile(r"(?:\?|%(?:25){0,2}3[Ff])[\w.-]{1,64}(?:=|%(?:25){0,2}3[Dd])")


def _loops(stretch: list[str]) -> bool:
    """Whether neighbouring segments repeat one another more than honest paths do."""
    names = set(stretch)
    repeats = len(stretch) - len(names)
    if all(name.isdigit() for name in names):  # dates, tiles and shards: /2020/01/01/01/01/01
        return repeats > (7 if len(names) == 1 else 4)
    # Several names can branch, and then each repeat allowed multiplies the URLs let through.
    return repeats > (3 if len(names) == 1 else 2)


def _crowded(segments: list[str]) -> bool:
    """Whether four of any eight segments in a row repeat a word among them."""
    for start in range(len(segments) - 4):
        words = [segment for segment in segments[start : start + 8] if not segment.isdigit()]
        if len(words) - len(set(words)) >= 4:
            return True
    return False


def _path_trap(address: str) -> str | None:
    segments = address.removesuffix("/").split("/")[3:]
    if len(segments) > _MAX_SEGMENTS:
        return f"the path has more than {_MAX_SEGMENTS} segments"
    repeats = len(segments) - len(set(segments))
    if repeats < 3:
        return None
    # Honest repeats have one-off segments between them: /foo/foo/tree/main/foo/foo, /size/0/colour/0.
    stretches = groupby(segments, key=lambda segment: segments.count(segment) > 1)
    if (
        repeats > _MAX_PATH_REPEATS
        or _crowded(segments)
        or any(_loops(list(stretch)) for _, stretch in stretches)
    ):
        return "the path keeps repeating its segments"
    return None


def _query_trap(query: str) -> str | None:
    pairs = query.split("&")
    if len(pairs) <= _MAX_VALUES and len(set(pairs)) == len(pairs):
        return None
    # Forms honestly repeat empty fields and array fields such as qty[]=1.
    arrays = ("[]", "%5B%5D", "%5b%5d")
    for name, count in Counter(pair.partition("=")[0] for pair in pairs).items():
        if count > (_MAX_ARRAY_VALUES if name.endswith(arrays) else _MAX_VALUES):
            return "the query keeps repeating a parameter"
    filled = [
        pair for pair in pairs if pair and pair[-1] != "=" and not pair.partition("=")[0].endswith(arrays)
    ]
    if len(filled) - len(set(filled)) > _MAX_COPIED_PARAMETERS:
        return "the query keeps repeating a parameter"
    return None


def trap_reason(url: str) -> str | None:
    """Why a request URL looks like a step in an endless series, or None for an ordinary one."""
    address, _, query = url.partition("?")
    if address.count("/") > 6 and (reason := _path_trap(address)):
        return reason
    if "&" in query and (reason := _query_trap(query)):
        return reason
    if "%" in url or "?" in query or "amp;" in url:
        if _OVER_ESCAPED.search(url):
            return "the URL has been escaped over and over"
        if len(_QUERY_START.findall(url)) > _MAX_NESTED_QUERIES:
            return "the URL keeps nesting other URLs"
    return None
