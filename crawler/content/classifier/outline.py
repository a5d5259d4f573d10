"""A page cut into blocks of text, and the boxes that hold them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from crawler.content.boilerplate import lineage
from crawler.content.classifier.menus import holds_no_content

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "center", "dd", "details", "dialog", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main",
    "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table", "ul",
})  # fmt: skip
_NEVER_CUT = frozenset({"pre", "table", "math", *HEADINGS})
_NOTED_TAGS = ("a", "pre", "code", "tt", "kbd", "tex-math")
_CONTROLS = frozenset({"button", "label"})
"""Between blocks, each of these is a block. In a paragraph it is part of the sentence."""
_BOUNDARIES = _BLOCK_TAGS | _CONTROLS
_MENU_TAGS = frozenset({"nav", "footer"})
_MAYBE_WHOLE = _NEVER_CUT | _MENU_TAGS | {"ul"}
INNER = "inner"
"""Stands for a tag in the name of what is inside a block."""
_ADDRESS = re.compile(r"(?:https?:)?(?://[^/]*)?[./]*([a-z]{0,12}(?=[/:?])|)")
"""Finds the first folder of a link's path, such as "tag" or "shop"."""
_LEAST_ITEMS, _SHORT_ITEM = 5, 40
"""A list of this many items, of no more than this many characters on average, is one block."""


class Block(NamedTuple):
    """Text with no block boundary in it: a paragraph, a list item, a heading, a code block, a whole table."""

    nodes: list[Node]
    text: str
    link_share: float
    link_count: int
    is_link_within_page: bool
    code_count: int
    item_count: int
    """More than one only for a list that is one block."""


class Picture(NamedTuple):
    """Pictures that stand apart from any text."""

    nodes: list[Node]
    next_block: int
    holder: Element


Name = tuple[str, str | None, str | None, str | None, str | None]
"""What the markup calls an element: its tag, role, purpose, id and class."""


def _has_picture(node: Node) -> bool:
    return isinstance(node, Element) and (node.tag == "img" or node.select_one("img") is not None)


def _inner_name(inner: Element | None, link: Element | None, length: int) -> Name:
    """What is inside a block: its first element, and its first link's `rel` and first folder."""
    markup = classes = target = ""
    if inner:
        extent = "all" if len(inner.text) >= length else "part"
        markup, classes = extent + inner.tag, inner.attr("class") or ""
    if link:
        address = _ADDRESS.match(link.attr("href") or "")
        target = f"rel{link.attr('rel') or ''} to{address[1] if address else ''}"
    return INNER, None, target, markup, classes


def _is_one_block(element: Element) -> bool:
    """Menus, footers and lists of short items are not cut up, which saves much time."""
    tag = element.tag
    if tag in _MENU_TAGS:
        return holds_no_content(element)
    if tag != "ul":
        return True
    if len(element) < _LEAST_ITEMS or (element.parent and element.parent.closest("ul")):
        return False
    items = len(element.select("li"))
    if items < _LEAST_ITEMS or sum(map(len, element.stripped_strings)) > items * _SHORT_ITEM:
        return False
    # A table of contents is told by each of its entries.
    return not element.select_one("a[href^='#']:not([href='#']), h1, h2, h3, pre, table")


class Outline:
    """The blocks under `root` in page order, and the tree of boxes above them.

    A box is a range of blocks, from `starts[box]` up to `ends[box]`. Elements that hold the same blocks make
    one box, so wrappers do not count. Each block has a box to itself, its entry in `leaves`. A box comes
    after all that it holds, and the last box is the whole page and its own parent.
    """

    def __init__(self, root: Element) -> None:
        self.root = root
        self.blocks: list[Block] = []
        self.pictures: list[Picture] = []
        self.names: list[Name] = []
        self.named_boxes: list[int] = []
        """For each of `names`, the box that has it. A box has the names of all its elements."""
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.parents: list[int] = []
        self.leaves: list[int] = []
        self.box_of: dict[Element, int] = {}
        """For each element that has text and was cut into blocks."""
        self._orphans: list[int] = []
        self._walk(root)

    def _walk(self, root: Element) -> None:
        """Inline markup, which is most of a page, is read by the parser's own code and not node by node."""
        holders = lineage(filter(None, {element.parent for element in root.iter_elements(_BLOCK_TAGS)}))
        stack: list[tuple[Element, Iterator[Node], int, bool]] = [(root, iter(root), 0, False)]
        run: list[Node] = []
        while stack:
            holder, children, start, in_link = stack[-1]
            for child in children:
                if not isinstance(child, Element):
                    if isinstance(child, Text) and (run or not child.data.isspace()):
                        run.append(child)
                    continue
                tag, is_holder = child.tag, child in holders
                if not (is_holder or tag in _BOUNDARIES):
                    run.append(child)
                    continue
                if run:
                    self._add_run(run, holder, in_link)
                    run = []
                if not len(child):  # a rule, or a box that scripts or styles fill
                    continue
                if is_holder and not (tag in _MAYBE_WHOLE and _is_one_block(child)):
                    stack.append((child, iter(child), len(self.blocks), in_link or tag == "a"))
                    break
                if is_holder and tag not in _NEVER_CUT:
                    text, items = " ".join(child.stripped_strings), len(child.select("li")) or 1
                else:
                    text, items = child.text, 1
                if self._add_block([child], text, holder, in_link, items):
                    self._name(child)
            else:
                if run:
                    self._add_run(run, holder, in_link)
                    run = []
                stack.pop()
                if start < len(self.blocks):
                    self._close(holder, start)

    def _add_run(self, run: list[Node], holder: Element, in_link: bool) -> None:
        if self._add_block(run, "".join([node.text for node in run]), holder, in_link):
            first = run[0]
            if isinstance(first, Element) and len(run) <= 2:
                self._name(first)

    def _add_block(
        self, nodes: list[Node], raw_text: str, holder: Element, in_link: bool, items: int = 1
    ) -> bool:
        """Returns whether the nodes had any text."""
        text = " ".join(raw_text.split())
        if not text:
            if any(map(_has_picture, nodes)):
                self.pictures.append(Picture(nodes, len(self.blocks), holder))
            return False
        linked = count = code = 0
        first_link = None
        for node in nodes:
            if isinstance(node, Text):
                continue
            for element in node.iter_elements(_NOTED_TAGS, include_self=True):
                if element.tag != "a":
                    code += 1
                    continue
                linked += len(" ".join(element.text.split()))
                count += 1
                if count == 1:
                    first_link = element
        is_within_page = first_link is not None and (first_link.attr("href") or "").startswith("#")
        share = 1.0 if in_link else min(linked / len(text), 1.0)
        box = self._add_box(len(self.blocks), len(self.blocks) + 1)
        self.leaves.append(box)
        self.blocks.append(Block(nodes, text, share, count, is_within_page, code, items))
        inner = nodes[0].select_one("*")
        if inner or first_link:
            self.names.append(_inner_name(inner, first_link, len(text)))
            self.named_boxes.append(box)
        return True

    def _add_box(self, start: int, end: int) -> int:
        box = len(self.starts)
        self._orphans.append(box)
        self.starts.append(start)
        self.ends.append(end)
        self.parents.append(box)
        return box

    def _close(self, holder: Element, start: int) -> None:
        """Note an element that held the blocks from `start` on."""
        starts, orphans = self.starts, self._orphans
        if starts[-1] != start:
            while orphans and starts[orphans[-1]] >= start:
                self.parents[orphans.pop()] = len(starts)
            self._add_box(start, len(self.blocks))
        self.box_of[holder] = len(starts) - 1
        self._name(holder)

    def _name(self, element: Element) -> None:
        """Give the newest box this element's name."""
        attr = element.attr
        purpose = attr("itemprop") or attr("data-testid") or attr("aria-label")
        self.names.append((element.tag, attr("role"), purpose, attr("id"), attr("class")))
        self.named_boxes.append(len(self.starts) - 1)
