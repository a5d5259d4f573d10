"""Cutting a page down to its main content. docs/main-content.md explains the method."""

import copy

import numpy as np
from turbohtml import Element, Node

from crawler.content.boilerplate import lineage
from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.model import Model, trained_model
from crawler.content.classifier.outline import Outline
from crawler.content.document import Document


def main_content(body: Element, document: Document, model: Model | None = None) -> Element:
    """A copy of the part of a readable body that the page is there for. It has text if the body has."""
    if document.converted_from:
        return body
    root = copy.copy(body)
    outline = Outline(root, document.url)
    if len(outline.blocks) < 2:
        return body
    page = PageFeatures(outline, document)
    is_kept, is_plain_article = (model or trained_model()).judge(page)
    nodes = [node for index in np.flatnonzero(is_kept) for node in outline.blocks[index].nodes]
    _prune(root, {*nodes, *_kept_pictures(outline, page, is_kept)})
    if is_plain_article:
        for image in root.select("img[alt]"):
            image.attrs["alt"] = ""  # like a caption, it is not part of the article's text
    return root


def _kept_pictures(outline: Outline, page: PageFeatures, is_kept: Numbers) -> list[Node]:
    """A picture stays if most of the text in its box does. A figure goes by the box around it."""
    boxes = page.boxes
    size = boxes.total(page.sizes)
    is_content = boxes.total(page.sizes * is_kept) > size * 0.7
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


def _prune(root: Element, kept: set[Node]) -> None:
    """Remove all but these nodes and their ancestors."""
    wanted = lineage(kept)
    for holder in wanted - kept:
        previous = None
        for child in list(holder.children):
            if child in wanted:
                previous = child
            elif isinstance(child, Element) and previous and child.tag == "hr":
                previous = None
            elif isinstance(child, Element) and previous and not previous.matches("p, li, dt, dd"):
                child.replace_with(Element("p"))  # or the text on its two sides might run together
                previous = None
            else:
                child.extract()
