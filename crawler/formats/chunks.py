"""The main content in chunks, each with its headings and a URL that lands on it."""

import copy
import re
from typing import Literal
from urllib.parse import quote

from turbohtml import Element, Text

from crawler.content.chunking import Anchor, Chunk, cut
from crawler.content.markdown import write
from crawler.formats.source import PageSource

_TARGETS = "h1[id], h2[id], h3[id], h4[id], h5[id], h6[id], dt[id], div[data-page][id^='page=']"
# Markdown has no ids, so each target's number goes through the writer between two of Unicode's noncharacters.
_LABEL = re.compile("\ufdd0([0-9]{1,9})\ufdd1")
_LONGEST_ID = 500
_KINDS: dict[str, Literal["term", "page"]] = {"dt": "term", "div": "page"}


def chunks(source: PageSource) -> list[Chunk]:
    markdown, anchors = _write_with_anchors(source.main_content)
    return cut(markdown, source.document.url, source.options.chunk_size, anchors)


def _write_with_anchors(content: Element) -> tuple[str, list[Anchor]]:
    if not content.select_one(_TARGETS):
        return write(content), []
    content = copy.copy(content)
    targets = {}
    for number, target in enumerate(content.select(_TARGETS)):
        if 0 < len(target.attr("id") or "") <= _LONGEST_ID and not target.closest("pre, table"):
            targets[str(number)] = target
            _last_text_holder(target).append(Text(f"\ufdd0{number}\ufdd1"))

    first, *rest = _LABEL.split(write(content))
    texts, anchors = [first], []
    length, line_start = len(first), first.rfind("\n") + 1
    for label, text in zip(rest[::2], rest[1::2], strict=True):
        if labelled := targets.get(label):
            fragment = quote(labelled.attr("id") or "", safe="!$&'()*+,/:;=?@")
            anchors.append(Anchor(line_start, fragment, _KINDS.get(labelled.tag, "heading")))
        if "\n" in text:
            line_start = length + text.rfind("\n") + 1
        texts.append(text)
        length += len(text)
    return "".join(texts), anchors


def _last_text_holder(target: Element) -> Element:
    """Where a label adds no line of its own: in the paragraph that the target ends with, if any."""
    paragraphs = target.select("p") if target.tag == "dt" else []
    return paragraphs[-1] if paragraphs else target
