"""Notes and warnings in boxes. Each becomes a quotation that opens with its kind."""

import re
from itertools import islice

from turbohtml import Element, Text

from crawler.content.nodes import ClassNames, bold_paragraph, class_of, first_words, has_words

_KINDS = (
    "danger", "warning", "caution", "attention", "important", "error", "failure", "bug", "deprecated", "tip",
    "hint", "success", "question", "example", "info", "note",
)  # fmt: skip
_BOXES = (
    "admonition", "theme-admonition", "admonitionblock", "custom-block", "markdown-alert", "notecard",
)  # fmt: skip
"""Classes that make an admonition of any element. Others do so only by naming a kind."""
_FAMILY = re.compile(r"callout|aside|hint")
_MESSAGE = re.compile(r"alert|notice")
"""Also the names of a form's messages, whose kind is only a colour. Those have no title."""
_TITLE = re.compile(r"title|heading|header|label")
_NAME = re.compile(r"[a-zA-Z][\w-]*", re.ASCII)
_TAGS = "div, aside, section, details, dl, blockquote"
_LONGEST_TITLE, _MOST_NAMES = 120, 40


def tidy(root: Element, classes: ClassNames) -> None:
    names = sorted(name for name in classes.ending_in(_KINDS) if _NAME.fullmatch(name) and _kind_in(name))
    for box in classes.select(*_BOXES, *names[:_MOST_NAMES], among=_TAGS):
        if not box.matches(_TAGS) or box.closest("td, th, pre, a") or box.select_one("h1, main, article"):
            continue
        if not has_words(box) or _is_inner_box(box):
            continue
        kind, title = _kind_in(class_of(box)), _title_of(box)
        if _is_admonition(box, kind, title):
            _rewrite(box, kind, title)


def _kind_in(names: str) -> str | None:
    """The first kind that a class ends in, since later ones choose its colour. Any other outranks "note"."""
    endings = [name.replace("_", "-").rpartition("-")[2] for name in names.split()]
    return min(
        (ending for ending in endings if ending in _KINDS), key=lambda kind: kind == "note", default=None
    )


def _is_inner_box(box: Element) -> bool:
    """Whether this only wraps the body of an admonition that has been rewritten."""
    parent = box.parent
    return isinstance(parent, Element) and parent.matches("blockquote[role=note]") and not _is_named(box)


def _is_named(box: Element) -> bool:
    return any(map(box.has_class, _BOXES))


def _is_admonition(box: Element, kind: str | None, title: Element | None) -> bool:
    """A class such as `product-info` is not enough: the box must be of a known family, or say its kind."""
    if _is_named(box):
        return kind is not None or not box.has_class("custom-block")
    if kind is None:
        return False
    if _FAMILY.search(class_of(box)):
        return True
    if title and (title.text.strip(" :\n").lower() == kind or _MESSAGE.search(class_of(box))):
        return True
    return box.has_class(kind) and (box.tag == "details" or kind in ("danger", "warning", "caution"))


def _title_of(box: Element) -> Element | None:
    """The element around the box's first words, if it is marked as a title."""
    words = first_words(box)
    title = None
    for holder in islice(words.ancestors, 6) if words else ():
        if holder == box or not isinstance(holder, Element) or len(holder.text.strip()) > _LONGEST_TITLE:
            break
        if holder.tag in ("summary", "dt", "h2", "h3", "h4", "h5", "h6") or _TITLE.search(class_of(holder)):
            title = holder
    return title


def _rewrite(box: Element, kind: str | None, title: Element | None) -> None:
    box.tag = "blockquote"
    box.attrs["role"] = "note"
    opening = (title or box).text.strip()[:_LONGEST_TITLE].lower()
    says_kind = kind is None or (kind in opening if title else opening.startswith(kind))
    if title is None:
        if kind and not says_kind:
            box.insert(0, bold_paragraph(kind.capitalize()))
        return
    for block in title.select("p, div, h2, h3, h4, h5, h6, b, strong"):
        block.tag = "span"
    if kind and kind != "note" and not says_kind:  # any box with a title is a note of some sort
        title.insert(0, Text(f"{kind.capitalize()}: "))
    title.tag = "p"
    title.wrap_children(Element("strong"))
