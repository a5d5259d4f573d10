"""Applying the styles of run_styles.py to the text of Office and OpenDocument files."""

import re
from typing import Any

from crawler.content.documents.office_repair.run_styles import PLAIN, RunStyle
from crawler.content.documents.package import Parts, XmlElement, attribute, local_name, rename
from crawler.content.documents.symbol_fonts import symbol_font

WORD_TEXT = r"word/(?:document\d*|footnotes|endnotes)\.xml"
_OFFICE_TEXT = rf"{WORD_TEXT}|xl/sharedStrings\.xml|(?:xl/worksheets|ppt/slides|ppt/notesSlides)/\w+\.xml"
_SIGNS = (
    rb'"superscript"|"subscript"|baseline="-?[1-9]|text-position="(?!0)|:vanish|display="none"'
    rb'|"Symbol|"Wingdings|"Webdings|:sym |:noBreakHyphen'
)
_CHARACTER_CODE = re.compile(r"(?!00[01]|D[89A-F]|FFF)[0-9A-F]{4}|[2-9A-F][0-9A-F]", re.IGNORECASE)
"""In hexadecimal, of a character that XML may hold."""
_ESCAPED_CHARACTER = re.compile(r"_x00(?:(5[Ff])|[01][0-9A-Fa-f])_")
"""How Excel writes an underscore that would start such a code, or a control character such as a return."""
_MOST_BASES = 4
_ON_THE_LINE: dict[str, Any] = {"tag": ""}
"""A whole paragraph that is raised is no exponent."""
_FIELD_PARTS = ("rPr", "fldChar", "instrText")

Styles = dict[str, dict[str, Any]]
"""For each style, by name, the fields of RunStyle that it states."""


def mark(parts: Parts) -> None:
    styles: Styles = {}
    for root in parts.trees(r"(?:word/)?styles\.xml", _SIGNS):
        styles |= _styles_in(root, {})
    names = [re.escape(f'"{name}"'.encode()) for name, fields in styles.items() if any(fields.values())]
    signs = b"|".join([_SIGNS, *names])
    for root in parts.edit(_OFFICE_TEXT, signs):
        _mark_office(root, styles)
    for root in parts.edit(r"content\.xml", signs):
        _mark_opendocument(root, _styles_in(root, styles))
    for root in parts.edit(r"xl/(?:worksheets/)?\w+\.xml", _ESCAPED_CHARACTER.pattern.encode()):
        for text in root.iter("{*}t", "{*}v"):
            text.text = _ESCAPED_CHARACTER.sub(lambda found: "_" if found[1] else " ", text.text or "")


def _stated_by(styled: XmlElement) -> dict[str, Any]:
    """The fields of RunStyle that a run or a style states. Each family of formats has its own words."""
    properties = next(styled.iterchildren("{*}rPr", "{*}text-properties"), None)
    if properties is None:
        return {}
    children = {local_name(child): child for child in properties}
    stated: dict[str, Any] = {}
    if position := (
        attribute(children.get("vertAlign"), "val")
        or attribute(properties, "baseline")
        or attribute(properties, "text-position")
    ):
        stated["tag"] = _tag_for(position)
    if "vanish" in children:
        stated["is_hidden"] = is_on(children["vanish"])
    elif display := attribute(properties, "display"):
        stated["is_hidden"] = display == "none"
    if font := (
        attribute(children.get("rFonts"), "ascii")
        or attribute(children.get("rFonts"), "asciiTheme")
        or attribute(children.get("rFont"), "val")
        or attribute(children.get("latin"), "typeface")
        or attribute(properties, "font-name")
    ):
        stated["font"] = symbol_font(font)
    if "sym" in children:
        stated["private_font"] = symbol_font(attribute(children["sym"], "typeface"))
    return stated


def is_on(switch: XmlElement | None) -> bool:
    """Whether an element such as Word's <vanish> is there, and does not say that it is off."""
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _tag_for(position: str) -> str:
    """A position is a word such as `superscript` or `sub`, or a signed offset from the line."""
    if re.match(r"super|[1-9]", position):
        return "sup"
    return "sub" if re.match(r"sub|-[1-9]", position) else ""


def _styles_in(root: XmlElement, known: Styles) -> Styles:
    """The known styles, and those of a part. What one does not state, it has from its base."""
    styles, bases = dict(known), {}
    for style in root.iter("{*}style"):
        if name := attribute(style, "styleId") or attribute(style, "name"):
            styles[name] = _stated_by(style)
            bases[name] = attribute(style.find("{*}basedOn"), "val") or attribute(style, "parent-style-name")
    for _ in range(_MOST_BASES):
        styles |= {name: styles[base] | styles[name] for name, base in bases.items() if base in styles}
    return styles


def _mark_office(root: XmlElement, styles: Styles) -> None:
    for run in list(root.iter("{*}r")):
        paragraph = next(run.iterancestors("{*}p"), run)
        stated = styles.get(attribute(_property(paragraph, "pStyle"), "val"), {}) | _ON_THE_LINE
        stated = stated | styles.get(attribute(_property(run, "rStyle"), "val"), {}) | _stated_by(run)
        style = RunStyle(**stated)
        for child in list(run):
            _mark_child_of_run(run, child, style)


def _property(styled: XmlElement, name: str) -> XmlElement | None:
    """One of the properties of a paragraph or a run, which are its first child."""
    properties = next(styled.iterchildren(), None)
    return None if properties is None else next(properties.iterchildren(f"{{*}}{name}"), None)


def _mark_child_of_run(run: XmlElement, child: XmlElement, style: RunStyle) -> None:
    """Word writes two kinds of character as elements, which anydoc drops."""
    kind = local_name(child)
    if style.is_hidden and kind not in _FIELD_PARTS:
        run.remove(child)
    elif kind == "t":
        child.text = style.marked(child.text or "")
    elif kind == "noBreakHyphen":
        rename(child, "t")
        child.text = style.marked("-")
    elif kind == "sym" and _CHARACTER_CODE.fullmatch(attribute(child, "char")):
        rename(child, "t")
        symbol = chr(int(attribute(child, "char"), 16))
        child.text = style._replace(font=symbol_font(attribute(child, "font"))).marked(symbol)


def _mark_opendocument(root: XmlElement, styles: Styles) -> None:
    """A span or a link has the style of the text around it, with its own on top. A note starts afresh."""
    for paragraph in root.iter("{*}p", "{*}h"):
        waiting = [(paragraph, PLAIN)]
        while waiting:
            element, outer_style = waiting.pop()
            stated = styles.get(attribute(element, "style-name"), {})
            style = outer_style._replace(**(stated | _ON_THE_LINE if element is paragraph else stated))
            element.text = style.marked(element.text or "")
            for child in element:
                child.tail = style.marked(child.tail or "")
                if child.prefix == paragraph.prefix and local_name(child) != "note":
                    waiting.append((child, style))
