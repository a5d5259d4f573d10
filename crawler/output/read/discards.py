"""The discards that still stand. discarded.jsonl is only appended to, so it also holds outdated ones."""

from collections.abc import Iterator
from typing import Any

import xxhash

from crawler.output.read.view import View


def _key(url: str) -> int:
    return xxhash.xxh3_128_intdigest(url.encode())


class Discards:
    """Each URL's last discard. Call `supersede` with every page's URL, then iterate."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._last = {
            _key(line.parse()["url"]): (line.source.part, line.number) for line in view.lines("discarded")
        }

    def supersede(self, url: str) -> None:
        self._last.pop(_key(url), None)

    def __bool__(self) -> bool:
        return bool(self._last)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if not self:
            return
        for line in self._view.lines("discarded"):
            discard = line.parse()
            if self._last.get(_key(discard["url"])) == (line.source.part, line.number):
                yield discard


def standing_discards(view: View) -> Iterator[dict[str, Any]]:
    """The discards that no page, and no later discard, supersedes."""
    if discards := Discards(view):
        for line in view.lines("link_graph" if view.has("link_graph") else "pages"):  # the smaller file
            discards.supersede(line.parse()["url"])
    return iter(discards)
