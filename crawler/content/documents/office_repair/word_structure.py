"""Mending a .docx file beforehand, where anydoc would lose text or keep what was deleted."""

from lxml import etree

from crawler.content.documents.office_repair.xml_runs import WORD_TEXT, is_on
from crawler.content.documents.package import Parts, XmlElement, attribute, local_name, namespace_of, rename


def mend(parts: Parts) -> None:
    for root in parts.edit(WORD_TEXT, rb":del |:moveFrom "):
        _remove_deleted_blocks(root)
    for root in parts.edit(WORD_TEXT, rb":sdtContent>|:customXml "):
        _free_wrapped_rows(root)
    for root in parts.edit(WORD_TEXT, rb":ruby>"):
        _write_readings(root)
    for root in parts.edit(WORD_TEXT, rb":ffData>"):
        _write_form_values(root)
    for root in parts.edit(WORD_TEXT, rb":textpath "):
        _write_word_art(root)


def _text_of(element: XmlElement | None) -> str:
    return "" if element is None else "".join(each.text or "" for each in element.iter("{*}t"))


def _remove_deleted_blocks(root: XmlElement) -> None:
    """A tracked deletion would leave an empty row, or an empty item that takes a number."""
    for row in root.findall(".//{*}trPr/{*}del/../.."):
        next(row.iterancestors()).remove(row)
    for change in ("del", "moveFrom"):
        for paragraph in root.findall(f".//{{*}}pPr/{{*}}rPr/{{*}}{change}/../../.."):
            etree.strip_elements(paragraph, "{*}del", "{*}moveFrom")
            if paragraph.find(".//{*}r") is None:
                next(paragraph.iterancestors()).remove(paragraph)


def _free_wrapped_rows(root: XmlElement) -> None:
    """anydoc reads only the rows that are a table's children. A form's repeating rows are in a control."""
    for row in list(root.iter("{*}tr")):
        wrapper = row
        while (parent := wrapper.getparent()) is not None and local_name(parent) != "tbl":
            wrapper = parent
        if wrapper is not row and parent is not None:
            wrapper.addprevious(row)


def _write_readings(root: XmlElement) -> None:
    """A word with its reading above it is written as a web page's <ruby> is: 東京(とうきょう)."""
    for ruby in list(root.iter("{*}ruby")):
        text = f"{_text_of(ruby.find('{*}rubyBase'))}({_text_of(ruby.find('{*}rt'))})"
        ruby.clear()
        rename(ruby, "t")
        ruby.text = text


def _write_form_values(root: XmlElement) -> None:
    """A check box or a list to choose from has its value in the mark that starts its field."""
    for start in root.findall(".//{*}fldChar/{*}ffData/.."):
        if not _has_result(start):
            text = etree.Element(f"{namespace_of(root)}t")
            text.text = _form_value(start)
            start.addprevious(text)


def _has_result(field_start: XmlElement) -> bool:
    """Whether the field also has text to show, as some programs give it."""
    for run in next(field_start.iterancestors()).itersiblings("{*}r"):
        if attribute(run.find("{*}fldChar"), "fldCharType") == "end":
            return False
        if _text_of(run):
            return True
    return False


def _form_value(field_start: XmlElement) -> str:
    if (box := field_start.find(".//{*}checkBox")) is not None:
        checked = box.find("{*}checked")
        return "☑" if is_on(box.find("{*}default") if checked is None else checked) else "☐"
    chosen = attribute(field_start.find(".//{*}result"), "val") or "0"
    entries = {str(index): each for index, each in enumerate(field_start.iter("{*}listEntry"))}
    return attribute(entries.get(chosen), "val")


def _write_word_art(root: XmlElement) -> None:
    """WordArt has its text in an attribute, and gets a text box with it."""
    for path in root.findall(".//{*}textpath[@string]"):
        inner = path
        for name in ("txbxContent", "p", "r", "t"):
            inner = etree.SubElement(inner, f"{namespace_of(root)}{name}")
        inner.text = path.get("string")
