"""Exponents and subscripts that only a class or a style makes, which would otherwise turn 10³ into 103."""

import re

from turbohtml import Element

from crawler.content.nodes import class_of
from crawler.content.tidying.layout import Box, PageStyles
from crawler.content.tidying.seams import Seam

_CLASS = re.compile(r"(?<![a-z0-9])(?:(sup)(?:er(?:script)?)?|(sub)script)(?!\S)")
_SHORT = re.compile(r"(?:[-+−]?\d{1,3}|\w|[a-z0-9]{1,2}[-+−][a-z0-9]{0,2}|[-+−]\w?)\s*")
"""What exponents and subscripts look like. Only for these are the page's styles searched."""
_TAKES_SCRIPT = re.compile(r"(?:\d|\)|(?<![^\W\d])[^\W\d]{1,2})$")
"""A number, a bracket, or a symbol of one or two letters. After a word, raised text is more often a badge."""
_OFFSET = re.compile(r"(-?)[0.]*+[1-9][\d.]*+(?:px|pt|r?em|ex|%)")
_MOST_SEAMS = 20_000


def retag(seams: list[Seam], styles: PageStyles) -> list[Element]:
    """Make a <sup> or a <sub> of each short <span> that is raised or lowered beside the text before it."""
    scripts = []
    for seam in seams[:_MOST_SEAMS]:
        if not (seam.opened and _SHORT.fullmatch(seam.opening)):
            continue
        for element in seam.opened[:3]:
            if element.tag == "span" and element.attrs and (tag := _tag(element, seam, styles)):
                element.tag = tag
                scripts.append(element)
                break
    return scripts


def _tag(element: Element, seam: Seam, styles: PageStyles) -> str | None:
    if element.closest("sup, sub") or element.select_one("sup, sub"):
        return None
    if named := _CLASS.search(class_of(element)):
        return named[1] or named[2]
    box = styles.box(element)
    alignments = box.values("vertical-align")
    if "super" in alignments or "sub" in alignments:
        return "sup" if "super" in alignments else "sub"
    if box.values("font-size") and _TAKES_SCRIPT.search(seam.ending[-3:]):
        return _tag_by_offset(box)
    return None


def _tag_by_offset(box: Box) -> str | None:
    """Text of another size that is moved by some length. A `top` moves it down, and the others move it up."""
    is_relative = "relative" in box.values("position")
    for name in ("vertical-align", "top", "bottom") if is_relative else ("vertical-align",):
        for offset in filter(None, map(_OFFSET.fullmatch, box.values(name))):
            return "sup" if bool(offset[1]) == (name == "top") else "sub"
    return None
