"""Matching a URL against the Allow and Disallow rules of one group (RFC 9309, section 2.2.2)."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")
_KEPT_ESCAPED = b"/?%"  # these mean something else when they are written out
_ORIGIN = re.compile(r"[^:/?#]+://[^/?#]*")
_BYTES_A_RULE, _BYTES_A_PART = 130, 70


def _unescape(escape: re.Match[bytes]) -> bytes:
    octet = bytes([int(escape[1], 16)])
    return escape[0].upper() if octet in _KEPT_ESCAPED else octet


def _octets(text: str) -> bytes:
    """One spelling for all the ways to escape a path, whatever its character set."""
    octets = text.encode(errors="surrogateescape")
    return _ESCAPE.sub(_unescape, octets) if "%" in text else octets


class _Rule(NamedTuple):
    length: int
    allows: bool
    start: bytes
    later_parts: tuple[bytes, ...]
    """What follows each `*`."""
    must_end: bool

    def matches_rest(self, path: bytes) -> bool:
        """For a path that begins with `start`. It never backtracks."""
        at, parts = len(self.start), self.later_parts
        if self.must_end and not parts:
            return at == len(path)
        for part in parts[:-1] if self.must_end else parts:
            if (at := path.find(part, at)) < 0:
                return False
            at += len(part)
        return not self.must_end or path.endswith(parts[-1], at)


def _rule(allows: bool, pattern: str) -> _Rule:
    start, *later_parts = map(_octets, pattern.removesuffix("$").split("*"))
    return _Rule(len(_octets(pattern)), allows, start, tuple(later_parts), pattern.endswith("$"))


class RuleMatcher:
    """The longest rule that matches decides, and Allow wins a tie."""

    def __init__(self, rules: Iterable[tuple[bool, str]]) -> None:
        """Each rule is whether it allows, and its pattern."""
        self._rules = []
        for allows, pattern in rules:
            self._rules.append(_rule(allows, pattern))
            if allows and pattern.endswith("/index.html"):  # its folder too, as Google reads it
                self._rules.append(_rule(allows, pattern.removesuffix("index.html") + "$"))
        self._rules.sort(reverse=True)

    def size(self) -> int:
        """About how many bytes of memory the rules take."""
        return sum(
            rule.length + _BYTES_A_RULE + _BYTES_A_PART * len(rule.later_parts) for rule in self._rules
        )

    def allows(self, url: str) -> bool:
        target = _ORIGIN.sub("", url, count=1).partition("#")[0]
        path = _octets(target if target.startswith("/") else "/" + target)
        if path == b"/robots.txt":
            return True
        for rule in self._rules:
            if path.startswith(rule.start) and rule.matches_rest(path):
                return rule.allows
        return True
