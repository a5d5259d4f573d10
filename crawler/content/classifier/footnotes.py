"""Keeping the footnotes that the content refers to, which look like clutter at the foot of a page."""

import re

import numpy as np
from turbohtml import Element, Node

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.outline import Outline

_MARK = re.compile(r"\s*\[?(?:\d{1,3}|[*†‡])\]?\s*")
_NOTE = "[role=doc-footnote], [role=doc-endnote], [role=doc-endnotes], [class*=footnote i], [id^=fn]"
_LONGEST_NOTE = 12
"""In blocks."""


def with_footnotes(outline: Outline, is_kept: Numbers) -> Numbers:
    """The kept blocks, and those of each note whose mark is in one."""
    marks = [link for link in outline.root.select("a[href^='#']") if _MARK.fullmatch(link.text)]
    if not marks:
        return is_kept
    blocks: dict[Node, slice] = {}
    for block, nodes in enumerate(outline.nodes):
        blocks |= dict.fromkeys(nodes, slice(block, block + 1))
    for part, start, end in zip(outline.parts, outline.starts, outline.ends, strict=True):
        blocks[part] = slice(start, end)
    cited = {(mark.attr("href") or "")[1:] for mark in marks if is_kept[_blocks_around(mark, blocks)].any()}
    is_note = np.zeros_like(is_kept)
    for target in outline.root.select("[id]"):
        if target.attr("id") in cited and target.closest(_NOTE):
            note = _blocks_around(target, blocks)
            is_note[note] |= note.stop - note.start <= _LONGEST_NOTE
    return np.asarray(is_kept | is_note)


def _blocks_around(element: Element, blocks: dict[Node, slice]) -> slice:
    """The blocks that an element holds, or the one that it is in."""
    node: Node | None = element
    while node is not None and node not in blocks:
        node = node.parent
    return slice(0, 0) if node is None else blocks[node]
