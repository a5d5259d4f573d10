"""What a page's own bytes say about the layout of its elements. Linked style sheets are not read.

There is no full cascade: a rule that parts two things at any width of the screen shows that they are two.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from turbohtml import Element, Node, SelectorSyntaxError
from turbohtml.cssom import StyleDeclaration, StyleSheet

from crawler.content.document import Document
from crawler.content.nodes import class_of

_CLASS = r"(?<![\w-])(?:{})(?![\w-])"
_BLOCK_CLASS = re.compile(_CLASS.format("(?:d-)?(?:block|flex|grid)|absolute"))
_ROW_CLASS = re.compile(_CLASS.format("(?:d-)?(?:inline-)?(?:flex|grid)"))
_SPACING_CLASS = re.compile(_CLASS.format(r"([mp])([lrsex]?)-([1-9]\d?)"))
"""As in Bootstrap and Tailwind: a margin or padding, its side, and its width in steps of about 4 pixels."""
_SIDES = {"l": ("left",), "s": ("left",), "r": ("right",), "e": ("right",)}
_LOGICAL_SIDE = {"left": "start", "right": "end"}
_LENGTH = re.compile(r"(\d{0,4}\.?\d{1,6})(px|pt|r?em|ch|%|vw)")
_PIXELS = {"px": 1, "pt": 1.3, "em": 16, "rem": 16, "ch": 8, "%": 8, "vw": 12}
_IN_LINE = ("", "contents", "inherit", "initial", "unset", "revert")
_LETTERS = re.compile(r"er-(?:alpha|latin|roman)")
_DRAWN = re.compile(r"::?(before|after)$")
_LONGEST_RULE, _LONGEST_CSS = 2000, 2_000_000
_MOST_NAMES, _MOST_RULES_A_NAME, _MOST_NAMES_AN_ELEMENT = 200, 30, 8
_MOST_LIST_RULES = 200
Rule = tuple[str, StyleDeclaration]


class Box:
    """One element's layout, by its classes, its `style` and any rules that match it."""

    def __init__(self, element: Element, rules: list[Rule]) -> None:
        self._classes = class_of(element)
        self._styles = [style for selector, style in rules if not _DRAWN.search(selector)]
        self._drawn = [(drawn[1], style) for selector, style in rules if (drawn := _DRAWN.search(selector))]
        if own := element.attr("style"):
            self._styles.append(StyleDeclaration.parse(own[:_LONGEST_RULE]))

    def values(self, name: str) -> list[str]:
        """What each rule, and the `style` attribute, sets a property to."""
        return [style[name].lower() for style in self._styles if name in style]

    def leaves_the_line(self) -> bool:
        """Whether it is a block, floats, is placed elsewhere, or is not shown."""
        return (
            bool(_BLOCK_CLASS.search(self._classes))
            or any(not (value in _IN_LINE or value.startswith("inline")) for value in self.values("display"))
            or not {"left", "right"}.isdisjoint(self.values("float"))
            or not {"absolute", "fixed"}.isdisjoint(self.values("position"))
        )

    def is_row(self) -> bool:
        """Whether each of its children is a box of its own."""
        displays = self.values("display")
        return bool(_ROW_CLASS.search(self._classes)) or any(
            each.endswith(("flex", "grid")) for each in displays
        )

    def draws(self, where: str) -> bool:
        """Whether a rule puts something "before" or "after" it, such as a comma or an icon."""
        contents = [style.get("content") or "" for place, style in self._drawn if place == where]
        return any(content.strip("'\"") not in ("", "none", "normal") for content in contents)

    def space(self, kind: str, side: str) -> float:
        """About how many pixels of "margin" or "padding" it has on the "left" or the "right"."""
        lengths = self.values(f"{kind}-{side}") + self.values(f"{kind}-inline-{_LOGICAL_SIDE[side]}")
        lengths += self.values(f"{kind}-inline")
        for shorthand in filter(None, map(str.split, self.values(kind))):
            is_own = side == "left" and len(shorthand) == 4
            lengths.append(shorthand[3 if is_own else min(1, len(shorthand) - 1)])
        widths = [float(found[1]) * _PIXELS[found[2]] for found in map(_LENGTH.match, lengths) if found]
        for letter, sides, steps in _SPACING_CLASS.findall(self._classes):
            if letter == kind[0] and side in _SIDES.get(sides, (side,)):
                widths.append(4 * int(steps))
        return max(widths, default=0)


class PageStyles:
    """The rules in a page's <style> elements. Only those that name an element's class or id are parsed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._rules_by_name: dict[str, list[Rule]] = {}

    @cached_property
    def _css(self) -> str:
        return "}".join(style.text for style in self._document.tree.select("style"))[:_LONGEST_CSS]

    def box(self, element: Element) -> Box:
        """The element's layout under the rules that name it, its parent or its grandparent."""
        names = [name for node in (element, *islice(element.ancestors, 2)) for name in _names(node)]
        rules = [rule for name in names for rule in self._rules_naming(name)]
        return Box(element, [rule for rule in rules if _matches(element, _DRAWN.sub("", rule[0]))])

    @cached_property
    def _list_rules(self) -> list[Rule]:
        """The rules for lists' labels, the weakest first, if any of them asks for letters."""
        if not _LETTERS.search(self._css):
            return []
        rules = _parsed(islice(self._sources_with("list-style"), _MOST_LIST_RULES))
        return sorted(rules, key=lambda rule: (rule[0].count("#"), rule[0].count("."), len(rule[0].split())))

    def list_style(self, listing: Element) -> str:
        """How the strongest rule that matches a list labels its items, such as "lower-alpha inside"."""
        for selector, style in reversed(self._list_rules):
            value = style.get("list-style-type") or style.get("list-style")
            if value and _matches(listing, selector):
                return value.lower()
        return ""

    def _rules_naming(self, name: str) -> list[Rule]:
        if name not in self._rules_by_name:
            if len(self._rules_by_name) >= _MOST_NAMES:
                return []
            rules = _parsed(islice(self._sources_with(name), _MOST_RULES_A_NAME))
            self._rules_by_name[name] = [rule for rule in rules if name in rule[0]]
        return self._rules_by_name[name]

    def _sources_with(self, name: str) -> Iterator[str]:
        """The text of each rule that has this name in it, without any @media or @layer around it."""
        css, end = self._css, 0
        while (place := css.find(name, end)) >= 0:
            earliest, end = max(place - _LONGEST_RULE, 0), css.find("}", place) + 1 or len(css)
            opening = max(css.rfind("{", earliest, end), earliest)
            start = (
                max(css.rfind("}", earliest, opening), css.rfind("{", earliest, opening), earliest - 1) + 1
            )
            yield css[start:end] if end - start <= _LONGEST_RULE else ""


def _parsed(sources: Iterable[str]) -> list[Rule]:
    """A rule for each selector in these texts."""
    rules = StyleSheet("".join(sources)).rules
    return [(selector.strip(), rule.style) for rule in rules for selector in rule.selector_text.split(",")]


def _names(node: Node) -> list[str]:
    """How a selector may name a node: `#id` or `.class`."""
    if not isinstance(node, Element):
        return []
    classes = (node.attr("class") or "")[:500].split()[:_MOST_NAMES_AN_ELEMENT]
    own_id = node.attr("id")
    return [f".{name}" for name in classes] + ([f"#{own_id}"] if own_id else [])


def _matches(element: Element, selector: str) -> bool:
    """A selector that looks into the tree could take long, and one that cannot be read matches nothing."""
    if ":has(" in selector.lower() or "~" in selector:
        return False
    try:
        return element.matches(selector)
    except SelectorSyntaxError:
        return False
