"""Mending an OpenDocument file beforehand, where anydoc would lose text or run it together."""

from lxml import etree

from crawler.content.documents.package import Parts, XmlElement, local_name

_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LIBREOFFICE = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"
_SIGNS = (
    rb"<draw:|:annotation|:ruby|text:script|:(?:table|object|user)-index|:numbered-paragraph"
    rb'|text:display="none"|:is-hidden'
)
_UNREAD_SECTIONS = ("table-index", "object-index", "user-index", "numbered-paragraph")


def mend(parts: Parts) -> None:
    for root in parts.edit(r"content\.xml", _SIGNS):
        _remove_what_is_not_shown(root)
        _put_shapes_in_frames(root)
        for section in root.iter(*(_TEXT + name for name in _UNREAD_SECTIONS)):
            section.tag = f"{_TEXT}section"
        for reading in root.iter(f"{_TEXT}ruby-text"):
            reading.text = f"({reading.text or ''})"


def _remove_what_is_not_shown(root: XmlElement) -> None:
    """A comment would be put in the middle of its sentence, with its author and its date."""
    etree.strip_elements(root, f"{_OFFICE}annotation", f"{_TEXT}script", with_tail=False)
    for section in list(root.iter(f"{_TEXT}section")):
        if section.get(f"{_TEXT}display") == "none" or section.get(f"{_TEXT}is-hidden") == "true":
            section.clear()


def _put_shapes_in_frames(root: XmlElement) -> None:
    """anydoc runs together the paragraphs of any shape but a frame, and drops a frame that is in none."""
    etree.strip_tags(root, f"{_DRAW}a")
    for element in root.iter(f"{_LIBREOFFICE}*"):
        if "table" in local_name(element):  # LibreOffice has names of its own for a table in a shape
            element.tag = _TABLE + local_name(element)
    for shape in list(root.iter(f"{_DRAW}*")):
        blocks = list(shape.iterchildren(f"{_TEXT}p", f"{_TEXT}h", f"{_TEXT}list", f"{_TABLE}table"))
        if blocks and shape.tag not in (f"{_DRAW}frame", f"{_DRAW}text-box", f"{_DRAW}image"):
            shape.tag = f"{_DRAW}frame"
            etree.SubElement(shape, f"{_DRAW}text-box").extend(blocks)
    for holder in list(root.iter(f"{_OFFICE}text", f"{_TEXT}section", f"{_DRAW}text-box")):
        for drawing in holder.findall(f"{_DRAW}*"):
            paragraph = etree.Element(f"{_TEXT}p")
            drawing.addprevious(paragraph)
            paragraph.append(drawing)
