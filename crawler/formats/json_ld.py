"""The page's JSON-LD objects."""

from typing import Any

from crawler.content.json_ld import objects
from crawler.formats.source import Source


def json_ld(source: Source) -> list[dict[str, Any]]:
    return objects(source.document)
