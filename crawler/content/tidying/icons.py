"""Icons. Most say nothing that the text beside them does not, but a tick or a cross is an answer."""

import re

from turbohtml import Element, Text

from crawler.content.nodes import ClassNames

_FONTS = (
    "material-icons", "material-icons-outlined", "material-icons-round", "material-symbols-outlined",
    "material-symbols-rounded", "material-symbols-sharp", "google-symbols",
)  # fmt: skip
"""These fonts draw a word such as `arrow_back` as a picture."""
_WORD = re.compile(r"[a-z0-9_]+")
_ANSWERS = {"check": "✓", "check_circle": "✓", "done": "✓", "close": "✗", "clear": "✗", "cancel": "✗"}
_CONTROL = "a, button, label, [role=button]"


def replace_words(classes: ClassNames) -> None:
    """Drop the words that an icon font draws, or write the tick or cross that they stand for."""
    for icon in classes.select(*_FONTS):
        if _WORD.fullmatch(word := icon.text.strip()):
            icon.clear()
            icon.tag = "span"  # an <i> would be written as emphasis
            if word in _ANSWERS and not icon.closest(_CONTROL):
                icon.text = f" {_ANSWERS[word]} "


def remove_drawing(drawing: Element) -> None:
    """Take out an <svg>. It leaves a space if it was all that stood between two words."""
    before = drawing.previous_sibling
    if isinstance(before, Text) and before.data[-1:].isalnum():
        after = drawing.next_sibling
        if isinstance(after, Text) and after.data[:1].isalnum():
            before.data += " "
    drawing.extract()


def name_in_cells(root: Element) -> None:
    """Write the accessible name of a drawing that is all that its table cell shows."""
    for drawing in root.select("td svg"):
        title = drawing.select_one("title")
        name = drawing.attr("aria-label") or (title.text if title else "")
        cell = drawing.closest("td")
        if name and cell and not drawing.closest(_CONTROL) and cell.text.strip() == drawing.text.strip():
            drawing.replace_with(Text(name))
