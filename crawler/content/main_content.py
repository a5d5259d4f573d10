"""Cutting a page down to its main content. docs/main-content.md explains the method."""

from collections.abc import Sequence
from itertools import chain, compress

from turbohtml import Element, Node

from crawler.content.boilerplate import lineage
from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.footnotes import with_footnotes
from crawler.content.classifier.menus import empty_menus
from crawler.content.classifier.model import Model, trained_model
from crawler.content.classifier.outline import Outline
from crawler.content.document import Document
from crawler.content.links import image_url
from crawler.content.markdown import make_absolute
from crawler.content.nodes import child_elements
from crawler.content.readable import narrowed, tidy_blocks, tidy_words

_LEAST_TEXT = 200
"""If a page has fewer characters than this beside its menus, they may be what it is there for."""


def outline_of(document: Document, exclude: Sequence[str] = ()) -> Outline:
    """The blocks of a readable copy of the page, without its big menus."""
    body = narrowed(document, (), exclude)
    had_menus = empty_menus(body)
    outline = Outline(tidy_blocks(body, document))
    if had_menus and sum(map(len, outline.texts)) < _LEAST_TEXT:
        return Outline(tidy_blocks(narrowed(document, (), exclude), document))
    return outline


def main_content(document: Document, exclude: Sequence[str] = (), model: Model | None = None) -> Element:
    """A readable copy of the part that the page is there for, with absolute links.

    It has text if the page has. Most of a page's links are in what goes, so they are resolved last.
    """
    outline = outline_of(document, exclude)
    body = outline.root
    is_plain_article = len(outline.texts) > 1 and _cut(outline, document, model or trained_model())
    if is_plain_article:
        for image in body.select("img[alt]"):
            image.attrs["alt"] = ""  # like a caption, it is not part of the article's text
    make_absolute(tidy_words(body, document), document)
    return body


def _cut(outline: Outline, document: Document, model: Model) -> bool:
    """Remove what the model takes for clutter. Returns whether the page is a plain article."""
    page = PageFeatures(outline, document)
    is_kept, is_plain_article = model.judge(page)
    if not is_plain_article:  # whose notes are mostly sources, which the model judges
        is_kept = with_footnotes(outline, is_kept)
    nodes = chain.from_iterable(compress(outline.nodes, is_kept.tolist()))
    _prune({*nodes, *_kept_pictures(outline, page, is_kept, document)})
    return is_plain_article


def _kept_pictures(outline: Outline, page: PageFeatures, is_kept: Numbers, document: Document) -> list[Node]:
    """A picture beside the content stays if most of the text in its box does.

    A figure goes by the box around it.
    """
    is_block_kept = is_kept.tolist()
    pictures = [
        (nodes, holder)
        for nodes, next_block, holder in outline.gaps
        if any(is_block_kept[max(next_block - 2, 0) : next_block + 2]) and _has_picture(nodes, document)
    ]
    if not pictures:
        return []
    boxes = page.boxes
    is_content = boxes.total(page.sizes * is_kept) > page.box_sizes * 0.7
    is_figure = (boxes.ends - boxes.starts <= 2) & (boxes.total(page.columns["link share"]) < 0.5)
    is_content |= is_figure & is_content[boxes.parents]
    box_of = dict(zip(outline.parts, boxes.of_parts.tolist(), strict=True))
    return [node for nodes, holder in pictures if is_content[_nearest_box(holder, box_of)] for node in nodes]


def _has_picture(nodes: list[Node], document: Document) -> bool:
    """An image with no address does not count. It would leave only its `alt` text, as a stray line."""
    for node in nodes:
        if isinstance(node, Element):
            for image in [node] if node.tag == "img" else node.select("img"):
                # The first test is much the quicker, and most images pass it.
                if (image.attr("src") or "").startswith(("http", "/")) or image_url(image, document):
                    return True
    return False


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
        if wanted.issuperset(children):
            continue
        while children[-1] not in wanted:
            children.pop().extract()
        if isinstance(holder, Element) and holder.tag == "ol":
            items = child_elements(holder)
            if 2 * len(wanted.intersection(items)) >= len(items):
                continue  # without the earlier items, numbers would change
            holder.tag = "ul"  # a few of many, as of a list of comments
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
