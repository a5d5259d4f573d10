"""Carrying superscripts and subscripts through anydoc, which would make 232 of two to the 32nd.

Their text is put between noncharacters in the file, and those become tags in the HTML.
"""

import re
import zipfile

from crawler.content.documents.package import XmlElement, attribute, parse

MARKS = {"sup": ("\ufdd0", "\ufdd1"), "sub": ("\ufdd2", "\ufdd3")}
_TAGS = {0xFDD0: "<sup>", 0xFDD1: "</sup>", 0xFDD2: "<sub>", 0xFDD3: "</sub>"}
_TEXT_PART = re.compile(
    r"content\.xml|word/(?:document\d*|footnotes|endnotes)\.xml|xl/sharedStrings\.xml"
    r"|(?:xl/worksheets|ppt/slides|ppt/notesSlides)/\w+\.xml"
)
_STYLE_PART = re.compile(r"(?:word/)?styles\.xml")
_MOST_BASES = 4
_SEAM = re.compile(r"</(su[pb])><\1>")
_ANY_SIGN = re.compile(rb'"(?:superscript|subscript)"|baseline="-?[1-9]|text-position="(?!0)')

Tags = dict[str, str | None]
"""For the styles that say where text stands, by name: sup, sub, or None for on the line."""


def marked_parts(archive: zipfile.ZipFile) -> dict[str, XmlElement]:
    """The parts that have any such text, with it marked."""
    names = archive.namelist()
    named_styles: Tags = {}
    for name in filter(_STYLE_PART.fullmatch, names):
        if _ANY_SIGN.search(xml := archive.read(name)):
            named_styles |= _styles_in(parse(xml), {})
    raising = [f'"{name}"'.encode() for name, tag in named_styles.items() if tag]
    parts = {}
    for name in filter(_TEXT_PART.fullmatch, names):
        xml = archive.read(name)
        if _ANY_SIGN.search(xml) or any(style in xml for style in raising):
            parts[name] = root = parse(xml)
            if name == "content.xml":
                _mark_opendocument(root, _styles_in(root, named_styles))
            else:
                _mark_office(root, named_styles)
    return parts


def restore(html: str) -> str:
    return _SEAM.sub("", html.translate(_TAGS))


def _tag_for(position: str) -> str | None:
    """A position is a word such as `superscript` or `sub`, or a signed offset from the line."""
    if re.match(r"super|[1-9]", position):
        return "sup"
    return "sub" if re.match(r"sub|-[1-9]", position) else None


def _marked(text: str | None, tag: str | None) -> str | None:
    if not (text and tag and text.strip()):
        return text
    start, end = MARKS[tag]
    return start + text + end


def _position_in(styled: XmlElement) -> str:
    """Word and Excel give a run a vertAlign, PowerPoint a baseline, and OpenDocument a text-position."""
    return (
        attribute(styled.find("{*}rPr/{*}vertAlign"), "val")
        or attribute(styled.find("{*}rPr"), "baseline")
        or attribute(styled.find("{*}text-properties"), "text-position")
    )


def _styles_in(root: XmlElement, known: Tags) -> Tags:
    """The known styles, and those of a part. One that gives no position has that of its base."""
    tags, bases = dict(known), {}
    for style in root.iter("{*}style"):
        name = attribute(style, "styleId") or attribute(style, "name")
        if position := _position_in(style):
            tags[name] = _tag_for(position)
        else:
            bases[name] = attribute(style.find("{*}basedOn"), "val") or attribute(style, "parent-style-name")
    for _ in range(_MOST_BASES):
        tags |= {name: tags[base] for name, base in bases.items() if base in tags}
    tags.pop("", None)
    return tags


def _mark_office(root: XmlElement, styles: Tags) -> None:
    for run in root.iter("{*}r"):
        position = _position_in(run)
        tag = _tag_for(position) if position else styles.get(attribute(run.find("{*}rPr/{*}rStyle"), "val"))
        for text in run.findall("{*}t") if tag else ():
            text.text = _marked(text.text, tag)


def _mark_opendocument(root: XmlElement, styles: Tags) -> None:
    """A span that gives no position has that of the span around it."""
    tags: dict[XmlElement | None, str | None] = {}
    for span in root.iter("{*}span"):
        if tag := styles.get(attribute(span, "style-name"), tags.get(span.getparent())):
            tags[span] = tag
            span.text = _marked(span.text, tag)
            for child in span:
                child.tail = _marked(child.tail, tag)
