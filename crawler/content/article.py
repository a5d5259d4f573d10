"""Cutting a page down to its article.

trafilatura says which text is the article. That verdict is applied to our own tree, so the article
keeps its links, lists and tables, and is written like any other Markdown.
"""

import copy
import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from turbohtml import Element, Node, Text

from crawler.content.boilerplate import lineage, link_share

# The classifier's time grows faster than its input. Real articles are far smaller than this.
_MOST_ELEMENTS, _MOST_ATTRIBUTES, _MOST_CHARACTERS = 8000, 200, 1_000_000
_LEAST_CHARACTERS = 250
_PIECE = 16
_BLOCKS = (
    "p, div, li, dt, dd, h1, h2, h3, h4, h5, h6, blockquote, table, figure, figcaption, section, article,"
    "header, aside, main, form, ul, ol, address, center, summary, details, body"
)
_NOT_LETTERS = re.compile(r"[\W_]+")


@dataclass
class _Block:
    """A stretch of text and images with no block boundary inside it. A table is one block."""

    owner: Element
    leaves: list[Node] = field(default_factory=list)

    @cached_property
    def letters(self) -> str:
        return _letters("".join(leaf.text for leaf in self.leaves))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)


def _classify(page: Element) -> str:
    elements = page.select("*")
    if len(elements) > _MOST_ELEMENTS or any(len(element.attrs) > _MOST_ATTRIBUTES for element in elements):
        return ""
    if len(html := page.html) > _MOST_CHARACTERS:
        return ""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS support in a downloader we do not use
        import trafilatura
    logging.getLogger("trafilatura").propagate = False  # it warns of each page that has no article
    for precise in (True, False):
        text = trafilatura.extract(
            f"<html>{html}</html>", fast=True, favor_precision=precise, include_comments=False
        )
        if text and len(text) >= _LEAST_CHARACTERS:
            return text
    return ""


def _blocks(page: Element) -> Iterator[_Block]:
    block = _Block(page)
    for node in page.descendants:
        if isinstance(node, Text) or (isinstance(node, Element) and node.tag in ("img", "br", "td", "th")):
            owner = (node.parent and (node.parent.closest("table") or node.parent.closest(_BLOCKS))) or page
            if owner != block.owner:
                yield block
                block = _Block(owner)
            block.leaves.append(node)
    yield block


def article_of(page: Element, title: str) -> Element | None:
    """A copy of the page with only its article, if it has one. The headline stays unless `title` has it."""
    verdict = _classify(page)
    lines, unclaimed = set(map(_letters, verdict.splitlines())), Counter(_pieces(_letters(verdict)))
    if not unclaimed:
        return None
    page = copy.copy(page)
    blocks = list(_blocks(page))
    chosen = {index for index, block in enumerate(blocks) if _claim(block.letters, unclaimed)}
    if not chosen:
        return None
    first, last = min(chosen), max(chosen)
    chosen.update(index for index in range(first, last) if _belongs_between(blocks[index], lines))
    headline = next((index for index in range(first, -1, -1) if blocks[index].owner.tag == "h1"), None)
    if headline is not None:
        (chosen.discard if blocks[headline].letters in _letters(title) else chosen.add)(headline)
    _prune(page, lineage(leaf for index in chosen for leaf in blocks[index].leaves))
    for image in page.select("img"):
        image.attrs["alt"] = ""  # like a caption, it is not part of the article's text
    return page


def _pieces(text: str, step: int = 1) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text) - _PIECE + 1, step)]


def _claim(text: str, unclaimed: Counter[str]) -> bool:
    """Whether the article holds this text. Pages repeat themselves, so each piece of it counts once."""
    sample = [unclaimed[piece] > 0 for piece in _pieces(text, _PIECE)]
    if sum(sample) * 3 <= len(sample):
        return False
    unclaimed.subtract(_pieces(text))
    return True


def _belongs_between(block: _Block, lines: set[str]) -> bool:
    """Inside an article, pictures, quotations, tables and subheadings stay whatever the classifier says."""
    if not block.letters:
        return any(leaf.matches("img:not(a *)") for leaf in block.leaves if isinstance(leaf, Element))
    if (len(block.letters) < _PIECE and block.letters in lines) or block.owner.closest("blockquote"):
        return True
    return block.owner.tag in ("table", "h2", "h3", "h4") and link_share(block.owner) < 0.5


def _prune(page: Element, keep: set[Node]) -> None:
    for node in list(page.descendants):
        if node not in keep and node.parent in keep:
            node.extract()
