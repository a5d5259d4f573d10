"""From liteparse's Markdown of a page to HTML.

liteparse escapes little, so the page's own `<name>`, `# comment` or backtick would be read as markup and be
lost. Such characters are hidden from the Markdown parser as noncharacters, and put back in its output.
"""

import re
from collections.abc import Iterator

from crawler.content.documents.commonmark import html_of

_LESS_THAN, _AMPERSAND, _BACKTICK, _NOTHING = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_RESTORED = {_LESS_THAN: "&lt;", _AMPERSAND: "&amp;", _BACKTICK: "`", _NOTHING: ""}
_OWN_LESS_THAN = re.compile(r"(?<!\]\()<(?!/?(?:sup|sub|u|br)>)")
_OWN_AMPERSAND = re.compile(r"&(?=#?\w+;)")
_UNUSED_SYNTAX = re.compile(r"\s*(?:[>+=]|~~~|\[[^\]]*\]:)")
"""The starts of blocks that liteparse never writes."""
_FORMULA = re.compile(
    r"""`[^`]*` | \]\( [^)]* \)
    | \$ (?P<tex> (?=[^$]*? (?:[_^]\{|\\[a-zA-Z]{2})) [^\s$<`] [^$<`]*+ ) (?<!\s) \$""",
    re.VERBOSE,
)
"""The TeX that liteparse writes for a formula, unless it is in code or in a link's address."""
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ESCAPED = re.compile(r"[\\*]|(?<![^\W_])_|_(?![^\W_])")
_MARKS = re.compile(r"\\.|\*+|`+")
_NUMBERED_ITEM = re.compile(r"(\d{1,9})[.)] ")


def page_html(markdown: str, page_text: str) -> str:
    """`page_text` is the page without any markup, which shows what is its own."""
    markdown = _OWN_AMPERSAND.sub(_AMPERSAND, _OWN_LESS_THAN.sub(_LESS_THAN, markdown))
    html = html_of("\n".join(_guarded_lines(markdown, page_text)), ("table", "strikethrough"))
    for hidden, character in _RESTORED.items():
        html = html.replace(hidden, character)
    return html


def escaped(text: str) -> str:
    """A page's text as liteparse writes it in Markdown."""
    return _ESCAPED.sub(r"\\\g<0>", text)


def is_in_code_block(markdown: str, at: int) -> bool:
    return markdown.count("```", 0, at) % 2 == 1


def open_marks(start_of_line: str) -> str:
    """The marks of emphasis or code that are open after the start of a line of liteparse's Markdown."""
    marks = ""
    for found in _MARKS.findall(start_of_line):
        if found == marks:
            marks = ""
        elif not marks and not found.startswith("\\"):
            marks = found
    return marks


def _guarded_lines(markdown: str, page_text: str) -> Iterator[str]:
    in_code, next_number = False, None
    for line in markdown.split("\n"):
        if line.startswith("```"):
            in_code = not in_code
        elif not in_code:
            if item := _NUMBERED_ITEM.match(line):
                if next_number not in (None, int(item[1])):
                    yield "\n<!-- -->\n"  # starts another list, or the item would be renumbered
                next_number = int(item[1]) + 1
            if _UNUSED_SYNTAX.match(line) or (line.startswith("#") and line[:12] in page_text):
                line = _NOTHING + line
            if "`" in line and "`" in page_text:
                line = _hide_own_backticks(line, page_text)
            if "$" in line:
                line = _FORMULA.sub(_boxed, line)
        yield line


def _boxed(formula: re.Match[str]) -> str:
    """A formula as web pages write one, and escaped so that its underscores are not taken for emphasis."""
    if not (tex := formula["tex"]):
        return formula[0]
    if formula.string.startswith("|"):  # a table's row has its bars escaped already
        tex = tex.replace("\\|", "|")
    escaped = _PUNCTUATION.sub(r"\\\g<0>", rf"\({tex}\)")
    return f'<span class="math">{escaped}</span>'


def _hide_own_backticks(line: str, page_text: str) -> str:
    def hidden_if_own(backtick: re.Match[str]) -> str:
        at = backtick.start()
        with_neighbours = (line[max(at - 3, 0) : at + 1], line[at : at + 4])
        return _BACKTICK if any(len(each) == 4 and each in page_text for each in with_neighbours) else "`"

    return re.sub("`", hidden_if_own, line)
