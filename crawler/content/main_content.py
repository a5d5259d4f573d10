"""Cutting a page down to its main content. docs/main-content.md explains the method."""

from collections.abc import Sequence

import numpy as np
from turbohtml import Element, Node

from crawler.content.boilerplate import lineage
from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.menus import empty_menus
from crawler.content.classifier.model import Model, trained_model
from crawler.content.classifier.outline import Outline
from crawler.content.document import Document
from crawler.content.markdown import make_absolute
from crawler.content.readable import narrowed, tidy

_LEAST_TEXT = 200
"""If a page has fewer characters than this beside its menus, they may be what it is there for."""


def outline_of(document: Document, exclude: Sequence[str] = ()) -> Outline:
    """The blocks of a readable copy of the page, without its big menus."""
    body = narrowed(document, (), exclude)
    had_menus = empty_menus(body)
    outline = Outline(tidy(body, document))
    if had_menus and sum(len(block.text) for block in outline.blocks) < _LEAST_TEXT:
        return Outline(tidy(narrowed(document, (), exclude), document))
    return outline


def main_content(document: Document, exclude: Sequence[str] = (), model: Model | None = None) -> Element:
    """A readable copy of the part that the page is there for, with absolute links.

    It has text if the page has. Most of a page's links are in what goes, so they are resolved last.
    """
    outline = outline_of(document, exclude)
    body = outline.root
    is_plain_article = len(outline.blocks) > 1 and _cut(outline, document, model or trained_model())
    if is_plain_article:
        for image in body.select("img[alt]"):
            image.attrs["alt"] = ""  # like a caption, it is not part of the article's text
    make_absolute(body, document)
    return body


def _cut(outline: Outline, document: Document, model: Model) -> bool:
    """Remove what the model takes for clutter. Returns whether the page is a plain article."""
    page = PageFeatures(outline, document)
    is_kept, is_plain_article = model.judge(page)
    nodes = [node for index in np.flatnonzero(is_kept) for node in outline.blocks[index].nodes]
    _prune({*nodes, *_kept_pictures(outline, page, is_kept)})
    return is_plain_article


def _kept_pictures(outline: Outline, page: PageFeatures, is_kept: Numbers) -> list[Node]:
    """A picture stays if most of the text in its box does. A figure goes by the box around it."""
    boxes = page.boxes
    is_content = boxes.total(page.sizes * is_kept) > page.box_sizes * 0.7
    is_figure = (boxes.ends - boxes.starts <= 2) & (boxes.total(page.columns["link share"]) < 0.5)
    is_content |= is_figure & is_content[boxes.parents]
    box_of: dict[Node, int] = dict(outline.box_of.items())
    kept: list[Node] = []
    for nodes, next_block, holder in outline.pictures:
        if (
            is_content[_nearest_box(holder, box_of)]
            and is_kept[max(next_block - 2, 0) : next_block + 2].any()
        ):
            kept += nodes
    return kept


def _nearest_box(element: Node, box_of: dict[Node, int]) -> int:
    """The box of an element, or of its nearest ancestor that has one. `box_of` remembers the answer."""
    path = []
    while element not in box_of and element.parent:
        path.append(element)
        element = element.parent
    box_of.update(dict.fromkeys(path, box_of[element]))
    return box_of[element]


def _prune(kept: set[Node]) -> None:
    """Remove all but these nodes and their ancestors."""
    wanted = lineage(kept)
    for holder in wanted - kept:
        children = list(holder)
        while children[-1] not in wanted:
            children.pop().extract()
        if isinstance(holder, Element) and holder.tag == "ol":
            continue  # without the earlier items, numbers would change
        previous = None
        for child in children:
            if child in wanted:
                previous = child
            elif isinstance(child, Element) and previous and child.tag == "hr":
                previous = None
            elif isinstance(child, Element) and previous and not previous.matches("p, li, dt, dd"):
                child.replace_with(Element("p"))  # or the text on its two sides might run together
                previous = None
            else:
                child.extract()
