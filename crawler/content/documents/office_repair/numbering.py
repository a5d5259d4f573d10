"""Mending a Word or PowerPoint file beforehand, where anydoc would give a list's items the wrong numbers."""

import re

from lxml import etree

from crawler.content.documents.package import Parts, XmlElement, attribute, namespace_of, rename
from crawler.content.tidying.lists import label

_SCHEME = re.compile(r"(arabic|alphaLc|alphaUc|romanLc|romanUc)(ParenBoth|ParenR|Period|Plain)")
_LIST_TYPES = {"arabic": "1", "alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PUNCTUATION = {"ParenBoth": "({}) ", "ParenR": "{}) ", "Period": "{}. ", "Plain": "{} "}


def mend(parts: Parts) -> None:
    for lists in parts.trees(r"word/numbering\.xml", b"startOverride"):
        for body in parts.edit(r"word/document\.xml"):
            _continue_restarted_lists(body, lists)
    for slide in parts.edit(r"ppt/slides/\w+\.xml", b"buAutoNum"):
        for text_box in slide.iter("{*}txBody"):
            _write_labels(text_box)


def _continue_restarted_lists(body: XmlElement, lists: XmlElement) -> None:
    """Lists of one definition count on from each other in Word, but anydoc counts each alone.

    LibreOffice gives only the first item the list that restarts, so the others are given that one too.
    """
    instances = {attribute(each, "numId"): each for each in lists.iterfind("{*}num")}
    latest: dict[str, str] = {}  # for each definition, the list that last restarted it
    for reference in body.iterfind(".//{*}numPr/{*}numId"):
        list_id = attribute(reference, "val")
        instance = instances.get(list_id)
        if instance is None:
            continue
        definition = attribute(instance.find("{*}abstractNumId"), "val")
        if instance.find("{*}lvlOverride") is not None:
            latest[definition] = list_id
        elif definition in latest:
            reference.set(f"{namespace_of(reference)}val", latest[definition])


def _write_labels(text_box: XmlElement) -> None:
    """In a box with more than one list, numbers become text. anydoc would count on through all of them."""
    numbered = _numbered_paragraphs(text_box)
    if sum(is_first for _, _, is_first in numbered) < 2:
        return
    for numbering, text, _ in numbered:
        namespace = namespace_of(numbering)
        numbering.clear()
        rename(numbering, "buNone")
        run = etree.Element(f"{namespace}r")
        etree.SubElement(run, f"{namespace}t").text = text
        next(numbering.iterancestors()).addnext(run)


def _numbered_paragraphs(text_box: XmlElement) -> list[tuple[XmlElement, str, bool]]:
    """For each: the element that numbers it, its label, and whether it starts a list."""
    numbered = []
    open_lists: dict[str, tuple[tuple[str, str], int]] = {}  # by level: its scheme and start, and last number
    for paragraph in text_box.iterfind("{*}p"):
        if not "".join(map(str, paragraph.itertext())).strip():  # shows no number, and ends no list
            continue
        level = attribute(paragraph.find("{*}pPr"), "lvl") or "0"
        numbering = paragraph.find("{*}pPr/{*}buAutoNum")
        style = attribute(numbering, "type"), attribute(numbering, "startAt")[:9] or "1"
        last_style, last_number = open_lists.get(level, (None, 0))
        open_lists = {outer: each for outer, each in open_lists.items() if outer < level}
        if numbering is not None and (scheme := _SCHEME.fullmatch(style[0])) and style[1].isdecimal():
            number = last_number + 1 if style == last_style else int(style[1])
            open_lists[level] = style, number
            text = _PUNCTUATION[scheme[2]].format(label(number, _LIST_TYPES[scheme[1]]))
            numbered.append((numbering, text, style != last_style))
    return numbered
