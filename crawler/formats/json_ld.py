"""The page's JSON-LD objects."""

from typing import Any

from crawler.content.json_ld import objects
from crawler.formats.source import PageSource


def json_ld(source: PageSource) -> list[dict[str, Any]]:
    return objects(source.document)
