"""The parts of a page that its own markup gives away as furniture: navigation, footers, banners.

Whatever is in doubt stays, so that what is left holds all of the content.
"""

import re
from collections.abc import Iterable

from turbohtml import Element, Node

MAIN = "main, [role=main]"
_CONTENT = f"{MAIN}, article"
_ALWAYS = "nav, footer, [role=navigation], [role=contentinfo], [role=search], search"
_AROUND_CONTENT = "header, aside, [role=banner], [role=complementary]"
_BOXES = ("div", "ul", "ol", "table", "td", "p", "section", "form", "span", "address")


def _names(words: str) -> re.Pattern[str]:
    """A whole class or id made of one of `words` and a place: `site-footer`, but not `has-footer`."""
    before = "site|page|main|global|top|bottom|left|right|primary|secondary|mobile|sub|nav|doc|docs|my"
    after = "bar|area|box|wrap|wrapper|container|inner|links|menu|nav|text|top|bottom|left|right|main"
    return re.compile(rf"(?<!\S)(?:(?:{before})[-_]*)?(?:{words})(?:[-_]*(?:{after}))?(?!\S)")


_FURNITURE = _names(
    "footer|colophon|copyright|breadcrumbs?|last[-_]?(?:updated?|modified|mod)|navheader|advertisement"
    "|adsbygoogle|ad[-_](?:slot|banner|unit)|(?:cookie|consent)[-_]?(?:banner|notice|consent|bar)"
    "|skip[-_]?(?:link|to[-_]content)"
)
# A restaurant's "menu" and a manual's "sidebar" are content, so these must also consist of links.
_MENUS = _names("nav|navigation|menu|sidebar|header|masthead|related|pagination|pager|share|social")
_HINT = re.compile("foot|colo|copy|bread|last|nav|ad|co[on]|skip|menu|side|mast|rela|pag|share|social")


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


def _name(box: Element) -> str:
    # A section's id is usually made from its heading, which may well be "Copyright".
    slug = box.tag in ("section", "span") or box.has_class("section")
    return f"{box.attr('class', '')} {'' if slug else box.attr('id', '')}".lower()


def subtract(root: Element) -> Element:
    """Remove known boilerplate from under `root`, in place."""
    # An unclosed <nav>, or a wrapper with a misleading name, may have the page inside it.
    has_main, has_heading = lineage(root.select(MAIN)), lineage(root.select(f"{MAIN}, h1"))
    for element in root.select(_ALWAYS):
        if element not in has_main and not element.closest("blockquote, figure"):
            element.extract()
    for element in root.select(_AROUND_CONTENT):
        if element not in has_heading and not element.closest(f"{_CONTENT}, section, [role=note], .footnote"):
            element.extract()
    doubted: dict[Element, None] = {}
    for box in list(root.iter_elements(_BOXES)):
        if not _HINT.search(name := _name(box)) or box in has_heading:
            continue
        if _FURNITURE.search(name) and not box.closest("pre, code"):
            box.extract()
        elif _MENUS.search(name) and not box.closest(_CONTENT):
            doubted[box] = None
    for box in doubted:
        # Measuring every level of a deep nest would read the same text again and again.
        if len(doubted.keys() & box.ancestors) < 3 and link_share(box) > 0.5:
            box.extract()
    return root
