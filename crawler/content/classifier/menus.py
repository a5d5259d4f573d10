"""Dropping a site's big menus before anything else is done, since they are often half of its markup."""

from itertools import islice

from turbohtml import Element, Node

from crawler.content.boilerplate import size

_LEAST_LINKS = 8
_CHARACTERS_A_LINK = 30
"""A box with no more text than this for each link is a menu, if it lies outside the content."""
_MENU_TAGS = ("nav", "footer", "header")
_CONTENT = "main, [role=main], article, blockquote, figure"
_TABS = "a[data-toggle=tab], a[data-bs-toggle=tab], [role=tab]"
"""Their labels belong with their panels."""
_SIGNS_OF_CONTENT = ("h1", "main", "article", "pre")
_UNSEEN = ("script", "style")
_LONG_PARAGRAPH = 200
_MOST_BOXES = 200
"""Only so many marked boxes are looked into, as each may hold all the others."""


def holds_no_content(element: Element) -> bool:
    """A <nav> or a <footer> that is never closed may hold the page."""
    if next(element.iter_elements(_SIGNS_OF_CONTENT), None):
        return False
    return all(len(paragraph.text) < _LONG_PARAGRAPH for paragraph in element.iter_elements("p"))


def empty_menus(body: Element) -> bool:
    """Empty the boxes of many links that lie around the content. Returns whether there were any."""
    found = False
    for box in list(islice(body.iter_elements(_MENU_TAGS), _MOST_BOXES)):
        is_gone = not box.closest("body")  # with a menu that held it
        if not is_gone and not box.closest(_CONTENT) and _could_be_menu(box):
            box.clear()
            found = True
    for box in _around_content(body):
        if _could_be_menu(box) and _is_dense_with_links(box):
            box.clear()
            found = True
    return found


def _around_content(body: Element) -> list[Element]:
    """The largest elements on either side of <main>, or without one, those before the headline."""
    main = body.select_one("main")
    landmark = main or body.select_one("h1")
    around: list[Node] = []
    for holder in (landmark, *landmark.ancestors) if landmark else ():
        around += holder.previous_siblings
        if main:
            around += holder.next_siblings
    return [node for node in around if isinstance(node, Element) and node.tag not in _UNSEEN]


def _could_be_menu(box: Element) -> bool:
    first_links = list(islice(box.iter_elements("a"), _LEAST_LINKS))
    return len(first_links) == _LEAST_LINKS and holds_no_content(box) and not box.select_one(_TABS)


def _is_dense_with_links(box: Element) -> bool:
    unseen = sum(map(size, box.iter_elements(_UNSEEN)))
    return size(box) - unseen <= len(box.select("a")) * _CHARACTERS_A_LINK
