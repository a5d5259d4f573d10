"""Small questions about a tree that several of the rules for text ask."""

from collections.abc import Iterable
from typing import cast

from turbohtml import Element, Node, Text

from crawler.content.document import Document

Roles = set[str | None]
"""The values of the `role` attributes in a tree."""


class ClassNames:
    """The class names in a tree, read once. Asking for names that the page lacks then costs no search."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._names = set(" ".join(set(cast(list[str], root.xpath(".//@class")))).split())

    def select(self, *names: str, among: str = "*") -> list[Element]:
        """The elements that have any of these classes, in page order. `among` is a selector for them too."""
        if self._names.isdisjoint(names):
            return []
        present = ", ".join(f".{name}" for name in self._names.intersection(names))
        return self._root.select(f":is({among}):is({present})")

    def ending_in(self, endings: tuple[str, ...]) -> list[str]:
        last_pairs = {ending[-2:] for ending in endings}  # a quicker test, which most names fail
        return [name for name in self._names if name[-2:] in last_pairs and name.endswith(endings)]


def tagged(root: Element, *tags: str) -> list[Element]:
    """The elements with any of these tags, in page order. This takes half the time of a list of selectors."""
    return list(root.iter_elements(tags))


def by_tag(root: Element, *groups: tuple[str, ...]) -> list[list[Element]]:
    """For each group of tags, the elements that have one of them. One walk of the tree finds them all."""
    found: list[list[Element]] = [[] for _ in groups]
    list_of = {tag: elements for tags, elements in zip(groups, found, strict=True) for tag in tags}
    for element in root.iter_elements(list_of):
        list_of[element.tag].append(element)
    return found


def select_rare(root: Element, document: Document, *selectors: str) -> list[Element]:
    """What selectors match in a copy of a part of the page, if they match anything in the page as parsed.

    That has an index of its tags, so a selector that ends in a tag is ruled out without a walk.
    """
    return root.select(", ".join(selectors)) if any(map(document.tree.select_one, selectors)) else []


def class_of(node: Node | None) -> str:
    """A node's `class` attribute in lower case, cut to a length that is safe to search often."""
    return (node.attr("class") or "")[:500].lower() if isinstance(node, Element) else ""


def child_elements(node: Node) -> list[Element]:
    return [child for child in node.children if isinstance(child, Element)]


def first_element(nodes: Iterable[Node]) -> Element | None:
    return next((node for node in nodes if isinstance(node, Element)), None)


def first_words(element: Element) -> Text | None:
    """The first text in an element that is more than white space."""
    return next((node for node in element.descendants if isinstance(node, Text) and node.data.strip()), None)


def has_words(node: Node) -> bool:
    """Whether a node holds text other than white space. This stops at the first, however large the node."""
    if isinstance(node, Element):
        return any(node.stripped_strings)
    return isinstance(node, Text) and bool(node.data.strip())


def is_visible(node: Node) -> bool:
    """Whether a node is an element, or text other than white space."""
    return isinstance(node, Element) or (isinstance(node, Text) and bool(node.data.strip()))


def bold_paragraph(text: str) -> Element:
    return Element("p", None, [Element("strong", None, [Text(text)])])
