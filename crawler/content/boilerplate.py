"""The parts of a page that its own markup gives away as furniture: navigation, footers, banners.

Whatever is in doubt stays, so that what is left holds all of the content.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from turbohtml import Element, Node

MAIN = "main, [role=main]"
_CONTENT = f"{MAIN}, article"
_TAG_ROLES = {
    "nav": "navigation",
    "footer": "contentinfo",
    "search": "search",
    "header": "banner",
    "aside": "complementary",
}
_ALWAYS = frozenset({"navigation", "contentinfo", "search"})
_AROUND_CONTENT = frozenset({"banner", "complementary"})
# Not <span>: highlighted code has thousands, and looking at each would double the cost of a page.
_BOXES = ("div", "ul", "ol", "table", "td", "p", "section", "form", "address", *_TAG_ROLES)
_KEPT_INSIDE = {
    **dict.fromkeys(_ALWAYS, "blockquote, figure"),
    **dict.fromkeys(_AROUND_CONTENT, f"{_CONTENT}, section, [role=note], .footnote"),
    "furniture": "pre, code",
    "menu": _CONTENT,
}
"""Where a box of each role is part of the content after all."""


def _names(words: str) -> re.Pattern[str]:
    """A whole class or id made of one of `words` and a place: `site-footer`, but not `has-footer`."""
    before = "site|page|main|global|top|bottom|left|right|primary|secondary|mobile|sub|nav|doc|docs|my"
    after = "bar|area|box|wrap|wrapper|container|inner|links|menu|nav|text|top|bottom|left|right|main"
    return re.compile(rf"(?:(?:{before})[-_]*)?(?:{words})(?:[-_]*(?:{after}))?")


_FURNITURE = _names(
    "footer|colophon|copyright|breadcrumbs?|last[-_]?(?:updated?|modified|mod)|navheader|advertisement"
    "|adsbygoogle|ad[-_](?:slot|banner|unit)|(?:cookie|consent)[-_]?(?:banner|notice|consent|bar)"
    "|skip[-_]?(?:link|to[-_]content)"
)
# A restaurant's "menu" and a manual's "sidebar" are content, so these must also consist of links.
_MENUS = _names("nav|navigation|menu|sidebar|header|masthead|related|pagination|pager|share|social")
_LONGEST_NAME = 300


def size(element: Element) -> int:
    """How many characters of text an element holds, white space apart."""
    text = element.text
    return len(text) - sum(map(text.count, " \n\t\xa0"))


def link_share(element: Element) -> float:
    """The share of an element's text that lies in links."""
    return sum(map(size, element.select("a[href]:not(a *)"))) / (size(element) or 1)


def lineage(nodes: Iterable[Node]) -> set[Node]:
    """These nodes and all their ancestors."""
    found: set[Node] = set()
    for start in nodes:
        node: Node | None = start
        while node is not None and node not in found:
            found.add(node)
            node = node.parent
    return found


@lru_cache(maxsize=4096)
def _named_role(name: str) -> str | None:
    """What a class or id says that a box is. A site uses the same few on every page."""
    words = name.lower().split()
    if any(map(_FURNITURE.fullmatch, words)):
        return "furniture"
    return "menu" if any(map(_MENUS.fullmatch, words)) else None


def _role(box: Element) -> str | None:
    """A box's ARIA role, or the one that its tag or name implies."""
    role = box.attr("role") or _TAG_ROLES.get(box.tag)
    if role in _ALWAYS or role in _AROUND_CONTENT:
        return role
    if (name := box.attr("class")) and (role := _named_role(name[:_LONGEST_NAME])):
        return role
    # A section's id is usually made from its heading, which may well be "Copyright".
    if (name := box.attr("id")) and box.tag != "section" and not box.has_class("section"):
        return _named_role(name[:_LONGEST_NAME])
    return None


def subtract(root: Element) -> Element:
    """Remove known boilerplate from under `root`, in place."""
    # An unclosed <nav>, or a wrapper with a misleading name, may have the page inside it.
    has_main = lineage(root.select(MAIN))
    has_heading = has_main | lineage(root.select("h1"))
    menus: dict[Element, None] = {}
    for box in list(root.iter_elements(_BOXES)):
        if not (role := _role(box)) or box in (has_main if role in _ALWAYS else has_heading):
            continue
        if box.closest(_KEPT_INSIDE[role]):
            continue
        if role == "menu":
            menus[box] = None
        else:
            box.extract()
    for box in menus:
        # Measuring every level of a deep nest would read the same text again and again.
        if len(menus.keys() & box.ancestors) < 3 and link_share(box) > 0.5:
            box.extract()
    return root
