"""The links that anydoc leaves out: those of cells, pictures and shapes, and all of a .ppt file's."""

import contextlib

from crawler.content.documents.office_repair import binary_ppt, binary_xls
from crawler.content.documents.office_repair.binary_runs import DAMAGE
from crawler.content.documents.package import Parts
from crawler.content.documents.storage import stream_of

_RELATIONSHIPS = r"(?:word|ppt/slides|xl/worksheets|xl/drawings)/_rels/\w+\.xml\.rels"


def in_package(parts: Parts) -> list[str]:
    relationships = (each for listing in parts.trees(_RELATIONSHIPS, b"/hyperlink") for each in listing)
    targets = [
        each.get("Target", "") for each in relationships if each.get("Type", "").endswith("/hyperlink")
    ]
    return _on_the_web(targets)


def in_storage(body: bytes) -> list[str]:
    targets: list[str] = []
    with contextlib.suppress(*DAMAGE):
        targets += binary_ppt.links(stream_of(body, binary_ppt.STREAM))
        targets += binary_xls.links(stream_of(body, binary_xls.STREAM))
    return _on_the_web(targets)


def _on_the_web(targets: list[str]) -> list[str]:
    """The others lead to a slide, a cell or a file on the author's disk."""
    return [target for target in targets if target.lower().startswith(("http://", "https://"))]
