"""A page cut into blocks of text, and the boxes that hold them."""

from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from crawler.content.boilerplate import lineage

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "center", "dd", "details", "dialog", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main",
    "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table", "ul",
})  # fmt: skip
_NEVER_CUT = frozenset({"pre", "table", "math", *HEADINGS})
_CODE_TAGS = ("pre", "code", "tt", "kbd", "tex-math")
_NOTED_TAGS = ("a", *_CODE_TAGS)
_CONTROLS = frozenset({"button", "label"})
"""Between blocks, each of these is a block. In a paragraph it is part of the sentence."""
_LONGEST_NAME = 200


class Block(NamedTuple):
    """Text with no block boundary in it: a paragraph, a list item, a heading, a code block, a whole table."""

    nodes: list[Node]
    text: str
    link_share: float
    link_count: int
    is_link_within_page: bool
    code_count: int


class Picture(NamedTuple):
    """Pictures that stand apart from any text."""

    nodes: list[Node]
    next_block: int
    holder: Element


class Label(NamedTuple):
    """What the markup calls a box. `name` is the class, id, role and itemprop of one of its elements."""

    box: int
    tag: str
    name: str


def _is_menu(nav: Element) -> bool:
    """A menu is one block, which saves much time. But a <nav> that was never closed may hold the page."""
    if nav.select_one("h1, main, article, pre"):
        return False
    return all(len(paragraph.text) < 200 for paragraph in nav.iter_elements("p"))


class Outline:
    """The blocks under `root` in page order, and the tree of boxes above them.

    A box is a range of blocks, from `starts[box]` up to `ends[box]`. Elements that hold the same blocks make
    one box, so wrappers do not count. Each block has a box to itself, its entry in `leaves`. A box comes
    after all that it holds, and the last box is the whole page and its own parent.
    """

    def __init__(self, root: Element, url: str) -> None:
        self.blocks: list[Block] = []
        self.pictures: list[Picture] = []
        self.labels: list[Label] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.parents: list[int] = []
        self.leaves: list[int] = []
        self.box_of: dict[Element, int] = {}
        """For each element that has text and was cut into blocks."""
        self._orphans: list[int] = []
        self._own_anchor = url.partition("#")[0] + "#"
        self._walk(root)

    def _walk(self, root: Element) -> None:
        """Inline markup, which is most of a page, is read by the parser's own code and not node by node."""
        holders = lineage(filter(None, (element.parent for element in root.iter_elements(_BLOCK_TAGS))))
        stack: list[tuple[Element, Iterator[Node], int, bool]] = [(root, iter(root.children), 0, False)]
        run: list[Node] = []
        while stack:
            holder, children, start, in_link = stack[-1]
            for child in children:
                if not isinstance(child, Element):
                    if isinstance(child, Text) and (run or not child.data.isspace()):
                        run.append(child)
                    continue
                tag, is_holder = child.tag, child in holders
                if not (is_holder or tag in _BLOCK_TAGS or tag in _CONTROLS):
                    run.append(child)
                    continue
                if run:
                    self._add_run(run, holder, in_link)
                    run = []
                if is_holder and tag not in _NEVER_CUT and not (tag == "nav" and _is_menu(child)):
                    stack.append((child, iter(child.children), len(self.blocks), in_link or tag == "a"))
                    break
                if self._add_block([child], child.text, holder, in_link):
                    self._label(child)
            else:
                if run:
                    self._add_run(run, holder, in_link)
                    run = []
                stack.pop()
                self._close(holder, start)

    def _add_run(self, run: list[Node], holder: Element, in_link: bool) -> None:
        if self._add_block(run, "".join([node.text for node in run]), holder, in_link):
            first = run[0]
            if isinstance(first, Element) and len(run) <= 2:
                self._label(first)

    def _add_block(self, nodes: list[Node], raw_text: str, holder: Element, in_link: bool) -> bool:
        """Returns whether the nodes had any text."""
        text = " ".join(raw_text.split())
        if not text:
            if any(next(node.iter_elements("img", include_self=True), None) for node in nodes):
                self.pictures.append(Picture(nodes, len(self.blocks), holder))
            return False
        linked = count = code = 0
        is_within_page = False
        for node in nodes:
            for element in node.iter_elements(_NOTED_TAGS, include_self=True):
                if element.tag != "a":
                    code += 1
                    continue
                linked += len(" ".join(element.text.split()))
                count += 1
                if count == 1:
                    is_within_page = (element.attr("href") or "").startswith(self._own_anchor)
        share = 1.0 if in_link else min(linked / len(text), 1.0)
        self.leaves.append(len(self.starts))
        self.blocks.append(Block(nodes, text, share, count, is_within_page, code))
        self._add_box(len(self.blocks) - 1)
        return True

    def _add_box(self, start: int) -> None:
        box = len(self.starts)
        while self._orphans and self.starts[self._orphans[-1]] >= start:
            self.parents[self._orphans.pop()] = box
        self._orphans.append(box)
        self.starts.append(start)
        self.ends.append(len(self.blocks))
        self.parents.append(box)

    def _close(self, holder: Element, start: int) -> None:
        if start == len(self.blocks):
            return
        if self.starts[-1] != start:
            self._add_box(start)
        self.box_of[holder] = len(self.starts) - 1
        self._label(holder)

    def _label(self, element: Element) -> None:
        """Give the newest box this element's tag and name."""
        attr = element.attr
        name = ""
        if element.attrs:
            name = f"{attr('role', '')} {attr('itemprop', '')} {attr('id', '')} {attr('class', '')}"
        self.labels.append(Label(len(self.starts) - 1, element.tag, name[:_LONGEST_NAME]))
