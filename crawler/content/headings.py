"""The id that a URL needs to land on a heading, and the permalinks that pages put beside headings."""

import re
from urllib.parse import unquote

from turbohtml import Element, Node

from crawler.content.document import Document
from crawler.content.nodes import ClassNames, Roles, has_words, tagged

HEADINGS = "h1, h2, h3, h4, h5, h6"
_TAGS = frozenset(HEADINGS.split(", "))
_SIGNS = re.compile(r"[\s¶#§🔗⚓◆∞\u200b\ufe0e\ufe0f\ue000-\uf8ff]*")
"""What a permalink shows. The last range is private, and holds the glyphs of icon fonts."""
_MAY_BE_PERMALINK = "a[href*='#']"
_NAMED_PERMALINK = ".headerlink, .hash-link, .header-anchor, .anchorjs-link, .anchor-link, .anchor"
_FOR_SCREEN_READERS = ".sr-only, .visually-hidden, .screen-reader-text"
_MOST_STEPS = 12
"""How many nodes before and around a heading are searched for its anchor."""


def tidy(root: Element, document: Document, classes: ClassNames, roles: Roles) -> None:
    """Put each heading's id on the heading, and remove permalinks."""
    for box in classes.select("headertitle"):  # Doxygen's title, with the path to the page inside it
        if title := box.select_one("div.title"):
            title.insert_after(*title.select(":scope > div"))
            title.tag = "h1"
    if "heading" in roles:
        for element in root.select("[role=heading]"):
            _tag_by_role(element)
    links = root.select(_MAY_BE_PERMALINK)
    with_links = {link.closest(HEADINGS) for link in links}
    for heading in tagged(root, *_TAGS):
        if not heading.attr("id") and (anchor := anchor_of(heading, document)):
            heading.attrs["id"] = anchor
        if heading in with_links:
            _unlink(heading, document)
        if isinstance(link := heading.parent, Element) and link.tag == "a" and _fragment(link, document):
            del link.attrs["href"]
    for link in links:
        if "href" in link.attrs and _is_permalink(link, document):
            link.extract()


def _unlink(heading: Element, document: Document) -> None:
    """Remove a heading's link to itself, and any permalink in it that has words."""
    for link in heading.select(_MAY_BE_PERMALINK):
        if _fragment(link, document) is None:
            continue
        if link.text.strip() == heading.text.strip():
            del link.attrs["href"]
        elif link.matches(_NAMED_PERMALINK) and len(link.text.split()) < len(heading.text.split()):
            link.extract()


def _tag_by_role(element: Element) -> None:
    """Make a heading of a line of text that has a heading's role. Without `aria-level` its level is 2."""
    if element.tag not in ("div", "p", "span") or element.select_one(f"{HEADINGS}, p, ul, ol, table, pre"):
        return
    if element.closest(f"{HEADINGS}, button"):
        return
    tag = f"h{element.attr('aria-level')}"
    element.tag = tag if tag in _TAGS else "h2"


def anchor_of(heading: Element, document: Document) -> str | None:
    """The heading's own id, or that of its permalink, of an anchor in or before it, or of its section."""
    if own := heading.attr("id"):
        return own
    if not heading.select_one("*"):  # most are only text
        return _anchor_before(heading)
    for link in heading.select(_MAY_BE_PERMALINK):
        if _is_permalink(link, document) and (fragment := _fragment(link, document)):
            return fragment
    return _anchor_in(heading) or _anchor_before(heading)


def _fragment(link: Element, document: Document) -> str | None:
    """The id that a link names, if the link stays on this page."""
    address, _, fragment = (link.attr("href") or "").partition("#")
    if address and document.resolve(address) != document.url.partition("#")[0]:
        return None
    return unquote(fragment)


def _is_permalink(link: Element, document: Document) -> bool:
    """Whether a link to this page shows only a sign or an icon."""
    text = link.text
    if " " in text and (spoken := link.select_one(_FOR_SCREEN_READERS)):
        text = text.replace(spoken.text, "")
    if not _SIGNS.fullmatch(text) or _fragment(link, document) is None:
        return False
    if link.select_one("code") or link.closest("pre, code"):
        return False
    return not link.select_one("img, picture") or link.matches(_NAMED_PERMALINK)


def _own_anchor(element: Element) -> str | None:
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)


def _anchor_in(element: Element) -> str | None:
    inner = element.select_one("[id]:not([id=''], svg, svg *), a[name]")
    return _own_anchor(inner) if inner else None


def _anchor_before(heading: Element) -> str | None:
    """The nearest id with no text between it and the heading: an empty anchor, or a section's start."""
    node: Node = heading
    for _ in range(_MOST_STEPS):
        if (before := node.previous_sibling) is None:
            parent = node.parent
            if not isinstance(parent, Element) or parent.tag == "body":
                return None
            if anchor := _own_anchor(parent):
                return anchor
            node = parent
            continue
        if has_words(before):
            return None
        if isinstance(before, Element) and (anchor := _own_anchor(before) or _anchor_in(before)):
            return anchor
        node = before
    return None
