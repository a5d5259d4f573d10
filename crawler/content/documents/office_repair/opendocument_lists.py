"""Numbering the lists of an OpenDocument text that go on after other paragraphs.

Such a list reaches the level where it left off through items that only indent. anydoc would count those, and
start the inner levels afresh, so clause 1.2 would be 2.1.
"""

import re

from crawler.content.documents.package import Parts, XmlElement, attribute, local_name, namespace_of

Numbers = dict[int, int]
"""By level, from 1."""
_DEEPEST_LEVEL = 10


def mend(parts: Parts) -> None:
    for root in parts.edit(r"content\.xml", rb":continue-(?:list|numbering)="):
        starts = _starts_by_style([*parts.trees(r"styles\.xml"), root])
        by_id: dict[str, Numbers] = {}
        by_style: dict[str, Numbers] = {}
        for listing in root.iter("{*}list"):
            if local_name(next(listing.iterancestors())) in ("list-item", "list-header"):
                continue
            style, latest = attribute(listing, "style-name"), {}
            if earlier := attribute(listing, "continue-list"):
                latest = by_id.get(earlier, {})
            elif attribute(listing, "continue-numbering") == "true":
                latest = by_style.get(style, {})
            by_id[attribute(listing, "id")] = by_style[style] = latest
            _number(listing, 1, latest, starts.get(style, {}))


def _integer(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else None


def _starts_by_style(roots: list[XmlElement]) -> dict[str, Numbers]:
    starts: dict[str, Numbers] = {}
    for style in (style for root in roots for style in root.iter("{*}list-style")):
        levels = starts[attribute(style, "name")] = {}
        for level in style:
            if (start := _integer(attribute(level, "start-value"))) is not None:
                levels[_integer(attribute(level, "level")) or 1] = start
    return starts


def _number(listing: XmlElement, level: int, latest: Numbers, starts: Numbers) -> None:
    """State the number of each item that anydoc cannot count to. `latest` has each level's last number."""
    for index, item in enumerate(listing.iterfind("{*}list-item")):
        only_indents = len(item) > 0 and local_name(item[0]) == "list"
        if not (only_indents and level in latest):
            stated = _integer(attribute(item, "start-value"))
            counted = latest[level] + 1 if level in latest else starts.get(level, 1)
            latest[level] = counted if stated is None else stated
            for deeper in range(level + 1, _DEEPEST_LEVEL + 1):
                latest.pop(deeper, None)
        if index == 0 or only_indents:
            item.set(f"{namespace_of(item)}start-value", str(latest[level]))
        for inner in item.iterfind("{*}list") if level < _DEEPEST_LEVEL else ():
            _number(inner, level + 1, latest, starts)
