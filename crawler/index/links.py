"""What the links in a page's text tell a search: about the pages that they lead to, and about the text."""

import re
from collections.abc import Iterable, Iterator

import xxhash

from crawler.content.chunking import plain_text
from crawler.urls.routes import split_route

_LINK = re.compile(
    r"""\[ (?<!!\[) (?P<label>[^\[\]]*+) \]
    \( <? (?P<url>(?:[^\s()<>]++|\([^\s()]{0,200}+\))*+) >? (?:\ "(?:\\.|[^"\\]){0,500}+")? \)""",
    re.VERBOSE,
)
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_MOST_LINKS_IN_PROSE = 0.3
"""With a larger share of links, as in a table of contents, a link's neighbours are not about it."""
_REACH = 100
"""How many characters on each side of a link are about it."""
_MOST_TARGETS, _MOST_LINKS_A_TARGET = 200, 5


def url_key(url: str) -> int:
    """The same number for the spellings of a page's URL between which sites commonly redirect."""
    address, route = split_route(url)
    address = address.partition("://")[2].removesuffix("/index.html").removesuffix("/")
    return xxhash.xxh3_64_intdigest((address + route).encode()) >> 1  # SQLite's integers have a sign


def share_of_links(markdown: str) -> float:
    """How much of the text is the labels of links, from 0 to 1."""
    labels = sum(len(link["label"]) for link in _LINK.finditer(markdown))
    return labels / (labels + len(_IMAGE.sub("", _LINK.sub("", markdown)))) if labels else 0


def mentions(url: str, passages: Iterable[str]) -> dict[int, str]:
    """What the page at `url` says in and beside its links to each other page, by that page's `url_key`."""
    said: dict[int, list[str]] = {}
    own_key = url_key(url)
    for passage in passages:
        reach = _REACH if share_of_links(passage) < _MOST_LINKS_IN_PROSE else 0
        for target, words in _links(passage, reach):
            key = url_key(target)
            if key != own_key and (key in said or len(said) < _MOST_TARGETS):
                said.setdefault(key, []).append(words)
    return {key: " ".join(list(dict.fromkeys(each))[:_MOST_LINKS_A_TARGET]) for key, each in said.items()}


def _links(markdown: str, reach: int) -> Iterator[tuple[str, str]]:
    """Each link's URL, and its label with `reach` characters of its line on each side."""
    for line in markdown.split("\n"):
        if "](" not in line:
            continue
        parts, spans, length, end = [], [], 0, 0
        for link in _LINK.finditer(line):
            before, label = plain_text(line[end : link.start()]), plain_text(link["label"])
            parts += [before, label]
            start = length + len(before)
            length, end = start + len(label), link.end()
            spans.append((link["url"], max(start - reach, 0), length + reach))
        plain = "".join(parts) + plain_text(line[end:])
        for target, start, stop in spans:
            yield target, plain[start:stop]
