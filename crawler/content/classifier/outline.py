"""A page cut into blocks of text, and the elements that hold them."""

from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from crawler.content.classifier.menus import holds_no_content

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "center", "dd", "details", "dialog", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main",
    "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table", "ul",
})  # fmt: skip
_NEVER_CUT = frozenset({"pre", "table", "math", *HEADINGS})
_CONTROLS = frozenset({"button", "label"})
"""Between blocks, each of these is a block. In a paragraph it is part of the sentence."""
_BOUNDARIES = _BLOCK_TAGS | _CONTROLS
_MENU_TAGS = frozenset({"nav", "footer"})
_MAYBE_WHOLE = _NEVER_CUT | _MENU_TAGS | {"ul"}
_LEAST_ITEMS, _SHORT_ITEM = 5, 40
"""A list of this many items, of no more than this many characters on average, is one block."""


class Gap(NamedTuple):
    """Markup between blocks that has no text. It may be a picture."""

    nodes: list[Node]
    next_block: int
    holder: Element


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


def _holders(root: Element) -> set[Node]:
    """The elements that have a block tag somewhere inside."""
    found: set[Node] = set()
    for element in root.iter_elements(_BLOCK_TAGS):
        holder = element.parent
        while holder not in found and holder is not None:
            found.add(holder)
            holder = holder.parent
    return found


def single_spaced(text: str) -> str:
    """Without the line breaks and indentation of the markup. Most texts have them only at their ends."""
    text = text.strip()
    return " ".join(text.split()) if "\n" in text or "  " in text else text


class Outline:
    """The blocks under `root`, in page order.

    A block is text with no block boundary in it: a paragraph, a list item, a heading, a code block, a whole
    table. It has an entry in `nodes` and in `texts`.

    `parts` lists the first node of each block and each element that holds blocks, which comes after all that
    it holds. A part's blocks are those from its entry in `starts` up to its entry in `ends`.
    """

    def __init__(self, root: Element) -> None:
        self.root = root
        self.nodes: list[list[Node]] = []
        self.texts: list[str] = []
        self.item_counts: dict[int, int] = {}
        """By block, for the lists and menus that are one block."""
        self.cards: list[slice] = []
        """The blocks of each link that holds blocks."""
        self.gaps: list[Gap] = []
        self.parts: list[Node] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self._walk(root)

    def _walk(self, root: Element) -> None:
        """Inline markup, which is most of a page, is read by the parser's own code and not node by node."""
        holders, texts = _holders(root), self.texts
        stack: list[tuple[Element, Iterator[Node], int]] = [(root, iter(root), 0)]
        run: list[Node] = []
        while stack:
            holder, children, start = stack[-1]
            for child in children:
                if type(child) is not Element:  # quicker than isinstance()
                    if type(child) is Text and (run or not child.data.isspace()):
                        run.append(child)
                    continue
                tag, is_holder = child.tag, child in holders
                if not (is_holder or tag in _BOUNDARIES):
                    run.append(child)
                    continue
                if run:
                    self._add_block(run, "".join([node.text for node in run]), holder)
                    run = []
                if is_holder and not (tag in _MAYBE_WHOLE and _is_one_block(child)):
                    stack.append((child, iter(child), len(texts)))
                    break
                if is_holder and tag not in _NEVER_CUT:
                    self._add_list(child, holder)
                elif len(child):  # and not a rule, or a box that scripts or styles fill
                    self._add_block([child], child.text, holder)
            else:
                if run:
                    self._add_block(run, "".join([node.text for node in run]), holder)
                    run = []
                stack.pop()
                if start < len(texts):
                    self._add_holder(holder, start)

    def _add_holder(self, holder: Element, start: int) -> None:
        self.parts.append(holder)
        self.starts.append(start)
        self.ends.append(len(self.texts))
        if holder.tag == "a":
            self.cards.append(slice(start, len(self.texts)))

    def _add_list(self, element: Element, holder: Element) -> None:
        text = " ".join(element.stripped_strings).strip()
        if text:
            self.item_counts[len(self.texts)] = len(element.select("li")) or 1
        self._add_block([element], text, holder)

    def _add_block(self, nodes: list[Node], raw_text: str, holder: Element) -> None:
        block = len(self.texts)
        if text := single_spaced(raw_text):
            self.nodes.append(nodes)
            self.texts.append(text)
            self.parts.append(nodes[0])
            self.starts.append(block)
            self.ends.append(block + 1)
        else:
            self.gaps.append(Gap(nodes, block, holder))
