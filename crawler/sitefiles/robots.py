"""What one robots.txt allows our user agents (RFC 9309)."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler import limits
from crawler.sitefiles.robots_matching import RuleMatcher

# The misspellings and the missing colon are ones that Google's parser accepts too.
_LINE = re.compile(
    r"[ \t]*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?maps?))(?:[ \t]*:|[ \t]|$)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_ADDRESS = re.compile(r"://|@|www\.")
_ROBOT_WORD = re.compile(r"bot|crawl|spider")
_UNIT = re.compile(r"s(?:ec(?:ond)?s?)?$", re.IGNORECASE)
_BYTES_WHEN_EMPTY = 700


def product_token(user_agent: str) -> str:
    """The name, in lower case, by which robots.txt addresses a User-Agent string."""
    text = user_agent.lower()
    if text.startswith("mozilla/"):  # the robot's own name comes later, if it has one
        words = [word for word in re.split(r"[\s;(),]+", text) if not _ADDRESS.search(word)]
        named = [word for word in words if _ROBOT_WORD.search(word)]
        if "compatible" in words:
            after = words[words.index("compatible") + 1 :][:1]
            named = named + after if after == ["msie"] else after + named
        text = named[0] if named else text
    match = _TOKEN.search(text)
    return match[0] if match else ""


def _lines(body: bytes) -> list[bytes]:
    cut = len(body) >= limits.ROBOTS_BYTES
    body = body[: limits.ROBOTS_BYTES]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    lines = body.lstrip(b"\xef\xbb\xbf").splitlines()
    return lines[:-1] if cut and not body.endswith((b"\n", b"\r")) else lines


def _seconds(value: str) -> float:
    try:
        seconds = float(_UNIT.sub("", value).replace(",", "."))
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0


@dataclass
class _Group:
    """Everything that the file says to one agent."""

    rules: list[tuple[bool, str]] = field(default_factory=list)
    delay: float = 0.0


def _read(body: bytes, tokens: set[str]) -> tuple[dict[str, _Group], list[str]]:
    """The groups of those `tokens` that the file names, and its sitemaps."""
    groups: dict[str, _Group] = {}
    sitemaps: list[str] = []
    # Only a rule ends a list of agents (section 2.2.4), but a delay is meant for those just above it.
    ruled: dict[str, _Group] = {}
    delayed: dict[str, _Group] = {}
    previous = None
    for raw in _lines(body):
        line = raw.partition(b"#")[0].decode(errors="surrogateescape")
        if not (match := _LINE.match(line)):
            continue
        kind, value = match.lastgroup, line[match.end() :].strip()
        if kind == "sitemap":
            sitemaps += [value.encode(errors="surrogateescape").decode(errors="replace")] if value else []
            continue
        if kind == "agent":
            ruled = {} if previous == "rule" else ruled
            delayed = delayed if previous == "agent" else {}
            token = "*" if value.split()[:1] == ["*"] else product_token(value)
            if token in tokens:
                ruled[token] = delayed[token] = groups.setdefault(token, _Group())
            previous = "agent"
        elif kind == "delay":
            for group in delayed.values():
                group.delay = max(group.delay, _seconds(value))
            previous = "rule" if previous == "rule" else "delay"
        else:
            for group in ruled.values() if value else ():
                group.rules.append((kind == "allow", value))
            previous = "rule"
    return groups, sitemaps


class Robots:
    """A parsed robots.txt. With several user agents the strictest answer counts."""

    def __init__(self, body: bytes, user_agents: Sequence[str]) -> None:
        tokens = {product_token(agent) or "*" for agent in user_agents}
        groups, sitemaps = _read(body, tokens | {"*"})
        ours = [
            groups[name] for name in {token if token in groups else "*" for token in tokens} & set(groups)
        ]
        self.sitemaps: list[str] = sitemaps
        self.delay: float = max((group.delay for group in ours), default=0.0)
        self._matchers = [RuleMatcher(group.rules) for group in ours if group.rules]

    def size(self) -> int:
        """About how many bytes of memory it takes."""
        sitemaps = sum(map(sys.getsizeof, self.sitemaps))
        return _BYTES_WHEN_EMPTY + sitemaps + sum(matcher.size() for matcher in self._matchers)

    def allows(self, url: str) -> bool:
        return all(matcher.allows(url) for matcher in self._matchers)
