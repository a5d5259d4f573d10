"""A page's JSON-LD blocks."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crawler.content.document import Document, well_formed

# orjson refuses to write more than 254 levels, and a record adds some of its own.
MAX_NESTING = 100
_OPENING = re.compile(r"[\s\ufeff]*+(?:(?://|/\*)?\s*(?:<!--|<!\[CDATA\[)\s*(?:\*/)?\s*)?")


def _integer(digits: str) -> int | str:
    """A number past 64 bits is an identifier more often than an amount, so it keeps its digits."""
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else digits


# Not strict, since templates leave raw line breaks in strings.
_DECODER = json.JSONDecoder(strict=False, parse_int=_integer, parse_constant=lambda _: None)


def _storable(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {well_formed(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def objects(document: Document) -> list[dict[str, Any]]:
    """The objects of every block that can be read, in page order."""
    items: list[dict[str, Any]] = []
    for script in document.tree.select("script[type*='application/ld+json' i]"):
        try:
            value = _storable(_DECODER.raw_decode(_OPENING.sub("", script.text, count=1))[0])
        except (ValueError, RecursionError):
            continue
        items += [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
    return items


def subjects(document: Document) -> Iterator[dict[str, Any]]:
    """The things that a page describes: its top-level objects and the members of their graphs."""
    for item in objects(document):
        yield item
        if isinstance(graph := item.get("@graph"), list):
            yield from (member for member in graph if isinstance(member, dict))
