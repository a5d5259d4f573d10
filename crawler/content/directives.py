"""What a page itself tells crawlers, in <meta name=robots> or X-Robots-Tag."""

import re
from collections.abc import Collection, Iterable, Iterator

from crawler.content.document import Document

_NAME = re.compile(r"([\w-]+)(\s*:\s*[^\s,;]*)?")
"""A directive, and its value if it has one: `max-image-preview: none` is not the directive `none`."""
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:(.*)", re.DOTALL)


def directives(
    document: Document | None, header_lines: Iterable[str] = (), our_names: Collection[str] = ()
) -> frozenset[str]:
    """The directives, such as `noindex`, that address all crawlers or one of `our_names`."""
    texts = document.meta("name", "robots", *our_names) if document else []
    for line in header_lines:
        texts += _addressed_to_us(line, our_names)
    if not texts:
        return frozenset()
    said = {name for name, value in _NAME.findall(",".join(texts).lower()) if not value}
    return frozenset(said | {"noindex", "nofollow"} if "none" in said else said)


def _addressed_to_us(header_line: str, our_names: Collection[str]) -> Iterator[str]:
    """A crawler's name holds for what follows it on the line, up to the next name."""
    is_for_us = True
    for item in header_line.lower().split(","):
        addressed = _ADDRESSEE.match(item)
        if addressed:
            is_for_us = addressed[1] in our_names or addressed[1] == "robots"
        if is_for_us:
            yield addressed[2] if addressed else item
