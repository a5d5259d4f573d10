"""Carrying superscripts and subscripts through anydoc, which would make 232 of two to the 32nd.

Their text is put between noncharacters in the file, and those become tags in the HTML.
"""

import re
import zipfile
from collections.abc import Iterator

from crawler.content.documents.package import XmlElement, parse

_MARKS = {"sup": ("\ufdd0", "\ufdd1"), "sub": ("\ufdd2", "\ufdd3")}
_TAGS = {0xFDD0: "<sup>", 0xFDD1: "</sup>", 0xFDD2: "<sub>", 0xFDD3: "</sub>"}
_TEXT_PART = re.compile(
    r"content\.xml|word/(?:document\d*|footnotes|endnotes)\.xml|xl/sharedStrings\.xml"
    r"|ppt/(?:slides|notesSlides)/\w+\.xml"
)
_ANY_SIGN = re.compile(rb'"(?:superscript|subscript)"|baseline="-?[1-9]|text-position="(?!0)')
_RAISED_IN_RTF = re.compile(
    rb"\\(super|sub)(?![a-z])(?:\s*\\(?!nosupersub|plain|par)[a-z]++-?\d*+){0,50}+ ?+([^\\{}]+)"
)

Raised = Iterator[tuple[XmlElement, str]]
"""Elements whose text is off the line, each with "sup" or "sub"."""


def marked_parts(archive: zipfile.ZipFile) -> dict[str, XmlElement]:
    """The parts that have any such text, with it marked."""
    parts = {}
    for name in filter(_TEXT_PART.fullmatch, archive.namelist()):
        xml = archive.read(name)
        if not _ANY_SIGN.search(xml):
            continue
        parts[name] = root = parse(xml)
        for element, tag in _in_opendocument(root) if name == "content.xml" else _in_office(root):
            if element.text and element.text.strip():
                start, end = _MARKS[tag]
                element.text = start + element.text + end
    return parts


def marked_rtf(body: bytes) -> bytes:
    def marked(run: re.Match[bytes]) -> bytes:
        # RTF writes a character as a signed 16-bit number, and a stand-in for readers that lack it.
        start, end = (rb"{\uc1\u%d?}" % (ord(mark) - 0x10000) for mark in _MARKS[run[1][:3].decode()])
        return run[0].removesuffix(run[2]) + start + run[2] + end if run[2].strip() else run[0]

    return _RAISED_IN_RTF.sub(marked, body)


def restore(html: str) -> str:
    return html.translate(_TAGS).replace("</sup><sup>", "").replace("</sub><sub>", "")


def _attribute(element: XmlElement | None, local_name: str) -> str:
    """An attribute's value, in whatever namespace."""
    attributes = [] if element is None else element.items()
    return next((value for name, value in attributes if name.rpartition("}")[2] == local_name), "")


def _tag_for(position: str) -> str | None:
    """A position is a word such as `superscript` or `sub`, or a signed offset from the line."""
    if re.match(r"super|[1-9]", position):
        return "sup"
    return "sub" if re.match(r"sub|-[1-9]", position) else None


def _in_office(root: XmlElement) -> Raised:
    """Word and Excel give a run a vertAlign, and PowerPoint gives it a baseline."""
    for run in root.iter("{*}r"):
        alignment = _attribute(run.find("{*}rPr/{*}vertAlign"), "val")
        if tag := _tag_for(alignment or _attribute(run.find("{*}rPr"), "baseline")):
            yield from ((text, tag) for text in run.findall("{*}t"))


def _in_opendocument(root: XmlElement) -> Raised:
    tags = {
        _attribute(style, "name"): _tag_for(_attribute(style.find("{*}text-properties"), "text-position"))
        for style in root.iter("{*}style")
    }
    for span in root.iter("{*}span"):
        if tag := tags.get(_attribute(span, "style-name")):
            yield span, tag
