"""Raised and lowered text, which would change a number if it were written on the line: 2³² is not 232."""

import re

from turbohtml import Element, Node, Text

from crawler.content.document import Document
from crawler.content.nodes import tagged

_INLINE = frozenset({"a", "span", "b", "strong", "i", "em", "small", "font", "code", "var", "sup", "sub"})
_CONTEXT = 16
_NOTE_NUMBER = re.compile(r"\d{1,3}(?:\s?[,–-]\s?\d{1,3})*,?|[a-z]")
_NOTE_LINK = "a[href], [role=doc-noteref], .footnote, .footnote-ref, .reference"
_SENTENCE_END = re.compile(r"(?:[.,;:?”\"。]|[^\W\d]{3}!)$")  # but n!² is a square
_CAPITALISED = re.compile(r"[A-Z][a-z]{2}")
_STAYS = re.compile(r"\[.*\]|MD|MC|\(?(?:R|tm)\)|tm|[^\w+\-−∞]*|[ºª]")
"""Marks that read the same on the line: [1], ™, †."""
_ORDINAL = re.compile(r"st|nd|rd|th|ers?|res?|[eè]res?|i?[eè]mes?|nde|lles?|mes?|de|ste", re.IGNORECASE)
_TAKES_ORDINAL = re.compile(r"(?:\d|\b[IVXLCDM]+|\b[nN])\s?$")
_SHORT_ORDINAL = re.compile(r"[eoa]s?")
_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,.]*$")
_SIMPLE = re.compile(r"[-+−]?(?:\d+(?:\.\d+)?|[^\W\d_]+)|\d*[-+−]|\([^()]*\)|.")
_LONGEST = 60


def tidy(root: Element, document: Document) -> None:
    """Write exponents as `2^32`, subscripts as `x_i` and footnote marks as `[1]`."""
    write(tagged(root, "sup", "sub"), document)


def write(scripts: list[Element], document: Document) -> None:
    """Add the marks to these <sup> and <sub> elements."""
    html = document.tree.root
    is_english = ((html and html.attr("lang")) or "en").lower().startswith("en")
    # All are judged by the text around them before any is rewritten.
    marks = [(script, _marks(script, is_english=is_english)) for script in scripts]
    for script, (opening, closing) in marks:
        if opening:
            script.insert(0, Text(opening))
            _trim(script)
        if closing:
            _close(script, closing)


def _marks(script: Element, *, is_english: bool) -> tuple[str, str]:
    """What to write before and after a <sup> or a <sub>."""
    text = script.text.strip()
    if text in ("TM", "SM"):
        return "(", ")"
    if len(text) > _LONGEST or _STAYS.fullmatch(text):
        return "", ""
    before, after = (
        _beside(script, "previous_sibling")[-_CONTEXT:],
        _beside(script, "next_sibling")[:_CONTEXT],
    )
    is_prose = " " in text or bool(_CAPITALISED.match(text))
    if is_prose and not before[-1:].strip() and not _NOTE_NUMBER.fullmatch(text):  # small print
        return "", ""
    if script.tag == "sup":
        if (marks := _not_an_exponent(script, text, before, after, is_english=is_english)) is not None:
            return marks
    elif before.endswith(("/", "⁄")) and text.isalnum():  # a fraction's denominator
        return "", ""
    sign = "^" if script.tag == "sup" else "_"
    runs_on = after[:1].isdigit() or (after[:1].isalpha() and text[-1].isalpha())
    if (
        _SIMPLE.fullmatch(text)
        and not script.select_one("sup, sub")
        and not (runs_on and not _next_script(script))
    ):
        return sign, ""
    return f"{sign}(", ")"


def _not_an_exponent(
    script: Element, text: str, before: str, after: str, *, is_english: bool
) -> tuple[str, str] | None:
    """The marks for cents, a footnote, an ordinal's ending or a fraction's numerator."""
    if _is_cents(text, before, after):
        return ("" if before.endswith((".", ",")) else "."), ""
    if re.fullmatch(r"[.,]\d\d", text) and before[-1:].isdigit():
        return "", ""
    if _NOTE_NUMBER.fullmatch(text) and (_is_linked(script) or _SENTENCE_END.search(before)):
        return "[", "]"
    if _NOTE_NUMBER.fullmatch(text) and not before[-1:].strip() and _CAPITALISED.match(after):
        return "[", "] "  # the note itself, or an author's address; ¹⁴C is an isotope
    is_ending = _ORDINAL.fullmatch(text) or (_SHORT_ORDINAL.fullmatch(text) and not is_english)
    if text == "th" or (is_ending and _TAKES_ORDINAL.search(before)):
        return "", ""
    if after in ("/", "⁄") and text.isalnum() and _starts_fraction(script):
        return (" " if before[-1:].isalnum() else ""), ""
    return ("[", "]") if _is_linked(script) and " " in text else None


def _is_cents(text: str, before: str, after: str) -> bool:
    if not re.fullmatch(r"[0-9]{2}", text):
        return False
    if re.search(r"(?<![\d,.])10$", before) and 10 <= int(text) < 25:  # $10¹² is a trillion
        return False
    if _PRICE.search(before):
        return True
    return before.rstrip(".,")[-1:].isdigit() and after.lstrip().startswith(("€", "$", "£"))


def _is_linked(script: Element) -> bool:
    parent = script.parent
    if isinstance(parent, Element) and parent.tag == "a" and parent.text.strip() == script.text.strip():
        return True
    return script.matches(_NOTE_LINK) or bool(script.select_one(_NOTE_LINK))


def _starts_fraction(script: Element) -> bool:
    slash = script.next_sibling
    below = slash and slash.next_sibling
    return isinstance(below, Element) and below.tag == "sub"


def _next_script(script: Element) -> bool:
    after = script.next_sibling
    return isinstance(after, Element) and after.tag in ("sup", "sub")


def _beside(script: Element, side: str) -> str:
    """The text that touches an element on one side, within its line."""
    node: Node = script
    for _ in range(6):
        if (sibling := getattr(node, side)) is not None:
            if isinstance(sibling, Element) and sibling.tag not in _INLINE:
                return ""
            if isinstance(sibling, Text | Element) and (text := sibling.text):
                return text
            node = sibling
        elif isinstance(node.parent, Element) and node.parent.tag in _INLINE:
            node = node.parent
        else:
            break
    return ""


def _trim(script: Element) -> None:
    if len(script) > 1 and isinstance(first := script[1], Text):
        first.data = first.data.lstrip()


def _close(script: Element, closing: str) -> None:
    """Put the closing mark before any space that the element ends in."""
    if isinstance(last := script[len(script) - 1], Text) and last.data[-1:].isspace():
        last.data = last.data.rstrip()
        closing += " "
    script.append(Text(closing))
