"""Starting an item at each bullet that liteparse does not know, or leaves in a paragraph or a table."""

import re
from collections import Counter
from collections.abc import Iterator

from liteparse.types import ParsedPage, TextItem

from crawler.content.documents.pdf_repair.markdown import open_marks

_BULLETS = "•◦▪▫●○■◆◊❖❑❒⬧⬥➢➲►▶✓✔\uf020-\uf0ff"
_BULLET = re.compile(f"[{_BULLETS}]")
_WRITTEN_BULLET = re.compile(
    rf"(?<!\S)(?P<marks>\**)`?(?P<bullet>[{_BULLETS}]|\S(?=[ `*]))(?:`|(?P<closing>\*+))? *"
    r"(?=[*`\[]*(?P<word>[^\W_]+|\S))"
)
_TABLE = re.compile(r"^\|.*\n\|-.*(?:\n\|.*)*", re.MULTILINE)
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_WORD = re.compile(r"[^\W_]+|\S")
_SAME_LINE = 6
"""In points. A bullet is smaller than its line's letters."""


def with_items(markdown: str, page: ParsedPage) -> str:
    waiting = Counter(_bulleted_lines(page))
    if not any(bullet in markdown for bullet, _ in waiting):
        return markdown
    bullets = {bullet for bullet, _ in waiting}
    markdown = _TABLE.sub(lambda table: _as_list(table[0], bullets), markdown)
    lines, in_code = [], False
    for line in markdown.split("\n"):
        in_code ^= line.startswith("```")
        lines.append(line if in_code or line.startswith("|") else _split(line, waiting))
    return "\n".join(lines)


def _as_list(table: str, bullets: set[str]) -> str:
    """A table is a list if its first column has only bullets. A row without one is more of the last item."""
    head, _, *body = table.split("\n")
    items: list[str] = []
    for row in (head, *body):
        first, *cells = (cell.strip() for cell in _BETWEEN_CELLS.split(row)[1:])
        if first in bullets:
            items.append("-")
        elif first or not items:
            return table
        items[-1] = " ".join(filter(None, [items[-1], *cells]))
    return "\n".join(items)


def _split(line: str, waiting: Counter[tuple[str, str]]) -> str:
    """A line of Markdown, with an item for each bullet that is waiting to be found before its word."""
    done, current, at = "", "", 0
    for found in _WRITTEN_BULLET.finditer(line):
        before = current + line[at : found.start()]
        if waiting[found["bullet"], found["word"]] and not open_marks(before):
            waiting[found["bullet"], found["word"]] -= 1
            done += _ended(before)
            current, at = "- " + ("" if found["closing"] else found["marks"]), found.end()
    return done + current + line[at:]


def _ended(before: str) -> str:
    """What came before a bullet on its line. A line with a bullet is no heading, however it is set."""
    if not before.strip("# "):
        return ""
    return before.rstrip() + ("\n" if before.lstrip().startswith("- ") else "\n\n")


def _bulleted_lines(page: ParsedPage) -> Iterator[tuple[str, str]]:
    """Each bullet that starts a line, and the word after it."""
    items = page.text_items
    for index, item in enumerate(items):
        if not _starts_with_bullet(item):
            continue
        if index and abs(items[index - 1].y - item.y) < _SAME_LINE and items[index - 1].x < item.x:
            continue
        following = " ".join(each.text for each in items[index : index + 2])
        if word := _WORD.search(following, 1):
            yield item.text[0], word[0]


def _starts_with_bullet(item: TextItem) -> bool:
    """Word's second bullet is an `o` in Courier. One in Wingdings may be given as its code, such as `§`."""
    if item.text == "o":
        return "Courier" in (item.font_name or "")
    if _BULLET.match(item.text):
        return True
    return "Wingdings" in (item.font_name or "") and len(item.text.partition(" ")[0]) == 1
