"""Dropping what a page hides, but not what a reader can open: tabs, accordions and "read more"."""

import re

from turbohtml import Element

from crawler.content.nodes import class_of, first_element, has_words

_MAYBE_HIDDEN = "[hidden], [style*=none i], dialog:not([open])"
_DISPLAY_NONE = re.compile(
    r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;(?!.*\bdisplay\s*:)|$)", re.I
)
_OPENS = "[role=tabpanel], [role=region], [hidden=until-found], [x-show], [x-collapse], [id^='S:']"
"""The last is a part of the page that React streamed late, and that its script moves into place."""
_NEVER_CONTENT = "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]"
_PANEL_NAME = re.compile(
    r"accordion|collaps|faq|answer|spoiler|toggle|expand|read-?more|(?<![a-z])(?:tabs?|pane|panel|slide|more|less)(?![a-z])"
    r"|tab(?:content|pane|item|bed)"
)
_PARTS_OF_A_PAGE = "main, article, section, h1, p"
_LEAST_PAGE = 200


def tidy(root: Element) -> None:
    hidden = [each for each in root.select(_MAYBE_HIDDEN) if _is_hidden(each) and _shows_something(each)]
    if not hidden:
        return
    # These are measured before anything is dropped, and only for elements that they could save.
    controlled = _controlled_ids(root) if any(each.attr("id") for each in hidden) else set()
    page_length, headlines = 0, 0
    closed = [each for each in hidden if each.tag in ("td", "th") or not _can_be_opened(each, controlled)]
    if any(map(_is_long, closed)):
        page_length, headlines = _length(root), len(root.select("h1"))
    for element in closed:
        if element.tag in ("td", "th"):  # the other cells keep their columns
            element.clear()
        elif not _is_the_page(element, page_length, headlines):
            element.extract()


def _is_hidden(element: Element) -> bool:
    if "hidden" in element.attrs or (element.tag == "dialog" and "open" not in element.attrs):
        return True
    return bool(_DISPLAY_NONE.search((element.attr("style") or "")[:2000]))


def _shows_something(element: Element) -> bool:
    return has_words(element) or element.tag in ("img", "a") or bool(element.select_one("img, a"))


def _controlled_ids(root: Element) -> set[str]:
    """The ids of the elements that some button says it opens."""
    names = ("aria-controls", "data-target", "data-bs-target")
    controls = root.select(", ".join(f"[{name}]" for name in names))
    return {
        each.lstrip("#")
        for control in controls
        for name in names
        for each in (control.attr(name) or "").split()
    }


def _can_be_opened(element: Element, controlled: set[str]) -> bool:
    if element.matches(_NEVER_CONTENT):
        return False
    if element.matches(_OPENS) or element.attr("id") in controlled:
        return True
    if element.tag in ("a", "button", "label", "img"):
        return False
    before = first_element(element.previous_siblings)
    if before and (
        before.matches("[aria-expanded], .tab-label") or before.select_one(":scope > [aria-expanded]")
    ):
        return True
    around = "" if element.tag == "span" else class_of(element.parent)
    return bool(
        _PANEL_NAME.search(f"{class_of(element)} {(element.attr('id') or '')[:200].lower()} {around}")
    )


def _is_the_page(element: Element, page_length: int, headlines: int) -> bool:
    """Some sites hide their content until scripts have loaded: the headline, or much of the text."""
    if not _is_long(element):
        return False
    return _length(element) * 3 > page_length or 0 < headlines == len(element.select("h1"))


def _is_long(element: Element) -> bool:
    return bool(element.select_one(_PARTS_OF_A_PAGE)) and _length(element) >= _LEAST_PAGE


def _length(element: Element) -> int:
    """How much text an element has, without the indentation of its markup."""
    text = element.text
    return len(text) - text.count(" ") - text.count("\t")
