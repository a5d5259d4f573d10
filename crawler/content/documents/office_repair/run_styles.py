"""The styles of a run of text that anydoc ignores, and that change what the text says.

anydoc would make 232 of two to the 32nd and `5 mg` of 5 μg, and would show hidden and deleted text. So the
text is changed in the file beforehand. Superscripts and subscripts are put between noncharacters there,
which become tags in the HTML.
"""

import re
from typing import NamedTuple

from crawler.content.documents.symbol_fonts import PRIVATE, in_unicode

_MARKS = {"sup": ("\ufdd0", "\ufdd1"), "sub": ("\ufdd2", "\ufdd3")}
_TAGS = {0xFDD0: "<sup>", 0xFDD1: "</sup>", 0xFDD2: "<sub>", 0xFDD3: "</sub>"}
_SEAM = re.compile(r"</(su[pb])><\1>")


class RunStyle(NamedTuple):
    tag: str = ""
    """Either sup or sub, if the text is off the line."""
    is_hidden: bool = False
    font: str = ""
    """The font, if it is one of symbols."""
    private_font: str = ""
    """PowerPoint names a second font, for private characters alone."""

    def characters(self, text: str) -> str:
        """The characters that the text shows in this style's fonts, one for one."""
        if self.private_font:
            text = PRIVATE.sub(lambda private: in_unicode(private[0], self.private_font), text)
        return in_unicode(text, self.font)

    def marks(self) -> tuple[str, str]:
        """What goes before and after the text."""
        return _MARKS.get(self.tag, ("", ""))

    def marked(self, text: str) -> str:
        """The text as anydoc is to be given it."""
        if self.is_hidden:
            return ""
        text = self.characters(text)
        start, end = self.marks()
        return start + text + end if text.strip() else text


PLAIN = RunStyle()


def with_tags(html: str) -> str:
    """The HTML of a file whose text was marked, with <sup> and <sub> for the marks."""
    return _SEAM.sub("", html.translate(_TAGS))
