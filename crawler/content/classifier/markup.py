"""What the markup says of a page's blocks: the names of their elements, their links and their code."""

import numpy as np
from turbohtml import Element, Node

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.outline import HEADINGS, Outline, single_spaced
from crawler.content.classifier.words import words_of_names

Name = tuple[str, str | None, str | None, str | None, str | None]
"""What the markup calls an element: its tag, role, purpose, id and class."""
_BARE_TEXT: Name = ("text", None, None, None, None)
_HEADINGS = frozenset(HEADINGS)
_LONGEST_NAME = 130
_CODE_TAGS = ("pre", "code", "tt", "kbd", "tex-math")


def _name_of(node: Node) -> Name:
    if type(node) is not Element:
        return _BARE_TEXT
    tag = node.tag
    if not node.attrs:
        return tag, None, None, None, None
    purpose = node.attr("itemprop") or node.attr("data-testid")
    identifier = None if tag in _HEADINGS else node.attr("id")  # a heading's only repeats its words
    return tag, node.attr("role"), purpose, identifier, node.attr("class")


def _spelled(name: Name) -> bytes:
    tag, role, purpose, identifier, classes = name
    spelled = f"tag{tag} {role or ''} {purpose or ''} {identifier or ''} {classes or ''}"
    return spelled[:_LONGEST_NAME].encode()


def _tagged_in(nodes: list[Node], tags: tuple[str, ...]) -> list[Element]:
    return [element for node in nodes for element in node.iter_elements(tags, True)]


class Names:
    """The names of an outline's parts. Most occur many times, so each is read once and known by a number."""

    def __init__(self, outline: Outline) -> None:
        numbers: dict[Name, int] = {}
        self.of_parts: Numbers = np.array(
            [numbers.setdefault(name, len(numbers)) for name in map(_name_of, outline.parts)]
        )
        self.distinct = list(numbers)
        self.words = words_of_names(list(map(_spelled, numbers)))


class Links:
    """For each block, how many links it has, and the share of its text that is in them."""

    def __init__(self, outline: Outline) -> None:
        self.counts: Numbers = np.zeros(len(outline.texts))
        self.shares: Numbers = np.zeros(len(outline.texts))
        self.firsts: dict[int, Element] = {}
        """The first link of each block that has one."""
        for block, nodes in enumerate(outline.nodes):
            first = nodes[0]
            is_one_box = len(nodes) == 1 and type(first) is Element and first.tag != "a"
            if links := first.select("a") if is_one_box else _tagged_in(nodes, ("a",)):
                linked = len(single_spaced("".join([link.text for link in links])))
                self.counts[block] = len(links)
                self.shares[block] = min(linked / len(outline.texts[block]), 1)
                self.firsts[block] = links[0]
        for card in outline.cards:
            self.shares[card] = 1

    def blocks_with(self, selector: str) -> Numbers:
        """For each block, whether its first link matches."""
        is_match = np.zeros(len(self.counts), bool)
        is_match[[block for block, link in self.firsts.items() if link.matches(selector)]] = True
        return is_match


def code_counts(outline: Outline) -> Numbers:
    """For each block, how many pieces of code and formulas it has."""
    if not next(outline.root.iter_elements(_CODE_TAGS), None):
        return np.zeros(len(outline.nodes))
    return np.array([len(_tagged_in(nodes, _CODE_TAGS)) for nodes in outline.nodes])
