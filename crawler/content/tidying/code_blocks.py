"""Code blocks: one <pre> each, holding the code alone, without line numbers, labels or buttons."""

import re

from turbohtml import Element, Text

from crawler.content.document import Document
from crawler.content.nodes import ClassNames, child_elements, class_of, first_element, select_rare, tagged

_MAY_BE_CODE = ("pre", "code", "table", "xmp", "listing", "plaintext")
_MAY_HAVE_LINES = ("code:has(> br, > div):not(pre *)", "code[style*=white-space]:not(pre *)")
_LINES = ("line", "code-line", "token-line", "cm-line", "CodeMirror-line", "crayon-line")
_LINE = ", ".join(f".{name}" for name in _LINES)
_CODE_BOX = re.compile(r"code|fragment|highlight|syntax|source|cm-content|crayon")
_GUTTER_NAMES = (
    "linenos", "lineno", "linenumber", "line-number", "line-num", "ln", "lnt", "gutter", "blob-num",
    "hljs-ln-numbers", "code-line-number",
)  # fmt: skip
_GUTTER = re.compile(r"line-?n(?:o|um)|gutter|blob-num|ln-numbers|crayon-nums")
_DIGITS = re.compile(r"[\d\s.:|]*")
_NOT_CODE = ("boring", "ttc")
"""The lines that mdBook hides, and Doxygen's tooltips."""
_LANGUAGE = re.compile(
    r"(?<!\S)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode )([\w+#.-]{1,30})"
)
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "wrapper", "container"})


def tidy(root: Element, document: Document, classes: ClassNames) -> None:
    lines = classes.select(*_LINES)
    if not lines and not any(map(document.tree.select_one, _MAY_BE_CODE)):
        return
    for box in dict.fromkeys(line.parent for line in lines if line.tag in ("div", "pre")):
        if isinstance(box, Element) and _holds_code(box):
            _make_block(box)
    for element in tagged(root, "xmp", "listing", "plaintext", "table"):
        if element.tag != "table":
            element.tag = "pre"
        elif _is_column_of_code(element):
            _join_rows(element)
        else:
            _drop_gutter(element)
    for code in select_rare(root, document, *_MAY_HAVE_LINES):
        if _stands_alone(code):
            code.wrap(Element("pre"))
    for extra in classes.select(*_NOT_CODE):
        if extra.closest("pre"):
            extra.extract()
    for number in classes.select(*_GUTTER_NAMES):
        if _DIGITS.fullmatch(number.text) and number.closest("pre"):
            number.extract()
    for pre in root.select("pre:not(pre pre)"):
        _tidy_block(pre)


def _holds_code(box: Element) -> bool:
    """Poems have an element a line too, so a box of lines must be named as code."""
    if box.closest("pre") or box.tag in ("body", "td"):
        return False
    return box.tag == "code" or bool(_CODE_BOX.search(f"{class_of(box)} {class_of(box.parent)}"))


def _make_block(box: Element) -> None:
    """Turn a box that has an element for each line into a <pre>."""
    box.tag = "pre"
    for node in list(box.children):
        if isinstance(node, Text) and not node.data.strip():
            node.extract()
    for line in box.select("pre"):
        line.tag = "div"
    for node in box.descendants:
        if isinstance(node, Text) and "\xa0" in node.data:
            node.data = node.data.replace("\xa0", " ")


def _is_column_of_code(table: Element) -> bool:
    """Whether a table has a row for each line, in a box that is named as code."""
    if "code" not in class_of(table.parent) or table.closest("pre"):
        return False
    return bool(table.select_one("tr + tr")) and not table.select_one("td + td, th, pre, img, ul, ol")


def _join_rows(table: Element) -> None:
    lines = [cell.text.strip("\n").replace("\xa0", " ") for cell in table.select("td:not(:has(td))")]
    table.tag = "pre"
    table.text = "\n".join(lines)


def _drop_gutter(table: Element) -> None:
    """A table of line numbers beside code, in one row or in a row for each line, becomes the code.

    A row above them that has one header, such as the file's name, stays before it.
    """
    first = table.select_one("th:not(:only-child), td")
    if first is None or first.select_one("table") or not _DIGITS.fullmatch(first.text):
        return
    is_named = bool(_GUTTER.search(class_of(first)))
    if not (is_named or first.select_one("pre")):
        return
    rows = [cells for row in table.select("tr") if (cells := child_elements(row))]
    title = rows.pop(0) if rows and rows[0][0] != first and len(rows[0]) == 1 else []
    if any(len(cells) != 2 or not _DIGITS.fullmatch(cells[0].text) for cells in rows):
        return
    if len(rows) == 1 and rows[0][1].select_one("pre"):
        if not (is_named or _counts_up(first.text)):
            return
        block = rows[0][1]
    elif is_named:
        lines = "\n".join(code.text.strip("\n") for _, code in rows)
        block = Element("td", None, [Element("pre", None, [Text(lines)])])
    else:
        return
    for cell in (*title, block):
        cell.tag = "div"
    table.replace_with(*title, block)


def _counts_up(text: str) -> bool:
    numbers = [int(word) for word in re.findall(r"\d{1,9}", text)]
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _stands_alone(code: Element) -> bool:
    """Whether a <code> of several lines is all that its block holds."""
    if not (code.select_one("br, div") or "\n" in code.text.strip()) or code.select_one("pre"):
        return False
    before, after = code.previous_sibling, code.next_sibling
    alone = all(
        node is None or (isinstance(node, Text) and not node.data.strip()) for node in (before, after)
    )
    return alone and not code.closest("td, th, a, h1, h2, h3, h4, h5, h6")


def _tidy_block(pre: Element) -> None:
    """Make line breaks literal, and name the language where the Markdown writer looks for it."""
    for inner in pre.select("br, button, [aria-hidden=true], [style*=user-select], [data-nosnippet]"):
        if inner.tag == "br":
            inner.replace_with(Text("\n"))
        elif inner.matches("button[class*=copy i], button[title*=copy i]") or inner.text.strip().isdigit():
            inner.extract()
    if pre.select_one("div"):
        _drop_numbers_of_rows(pre)
    for line in pre.select("div, li" if "\n" in pre.text.strip() else f"div, li, {_LINE}"):
        if _needs_break(line):
            line.append(Text("\n"))
    code = pre.select_one("code")
    variants = pre.select(":scope > code + code[class*=language-]") if code else []
    for variant in variants:  # the same in another language
        if isinstance(variant.previous_sibling, Element):
            variant.insert_before(Text("\n\n"))
    if (wrapper := pre.parent) and wrapper.matches("code") and isinstance(wrapper, Element):
        wrapper.tag = "div"  # or the block would be written as one line of inline code
    language = _language(code) or _language(pre) or _language(pre.parent)
    language = language or _language(pre.parent and pre.parent.parent)
    for element in filter(None, (pre, code)):
        element.attrs["class"] = f"language-{language}" if language else ""
    _drop_furniture(pre, language)


def _drop_numbers_of_rows(pre: Element) -> None:
    """Remove line numbers that no class names: each is in a row with the box of its line, from 1 up."""
    numbers = pre.select("div > :first-child:nth-last-child(2):has(+ div, + span > *)")
    if all(number.text.strip() == str(place) for place, number in enumerate(numbers, 1)):
        for number in numbers:
            if number.previous_sibling is None and isinstance(number.next_sibling, Element):
                number.extract()


def _needs_break(line: Element) -> bool:
    if line.select_one("div, li") or line.text.endswith("\n"):
        return False
    after = line.next_sibling
    return not (isinstance(after, Text) and after.data.startswith("\n"))


def _drop_furniture(pre: Element, language: str | None) -> None:
    """Remove the line numbers, the language's label and the copy button that stand beside a block."""
    for side in ("previous_siblings", "next_siblings"):
        while (beside := first_element(getattr(pre, side))) and _is_furniture(beside, language):
            beside.extract()


def _is_furniture(element: Element, language: str | None) -> bool:
    if element.tag == "figcaption":  # one that only screen readers get says "Terminal window" or the like
        spoken = element.select_one(".sr-only, .visually-hidden")
        return spoken is not None and spoken.text.strip() == element.text.strip()
    if element.tag not in ("span", "div", "button"):
        return False
    name = class_of(element)
    if _GUTTER.search(name):
        return bool(_DIGITS.fullmatch(element.text))
    if element.tag == "button":
        return "copy" in f"{name} {element.text.lower()}"
    return ("lang" in name or element.tag == "span") and element.text.strip().lower() == (
        language or ""
    ).lower() != ""


def _language(element: object) -> str | None:
    if not isinstance(element, Element):
        return None
    named = element.attr("data-language") or element.attr("data-lang")
    match = _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or "")
    return match[1] if match and match[1] not in _NO_LANGUAGE else None
