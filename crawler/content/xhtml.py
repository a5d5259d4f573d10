"""Rewriting the XML syntax that an HTML parser would misread.

An XML parser would do for well-formed pages only, and knows none of the entities of the XHTML DTDs.
"""

import html
import re

_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
# XML allows no "<" inside a tag, so no failed match reads past the next one.
_SYNTAX = re.compile(
    r"""<(?:(?P<empty>[A-Za-z][\w:.-]*+)(?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+/>"""
    r"|!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"|!--.*?(?:-->|\Z)"
    r"|(?P<raw>script|style)[\s>].*?(?:</(?P=raw)|\Z))",
    re.DOTALL,
)


def _rewrite(match: re.Match[str]) -> str:
    if match["text"] is not None:
        return html.escape(match["text"])
    if match["empty"] and match["empty"] not in _VOID:
        return f"{match[0][:-2]}></{match['empty']}>"
    return match[0]


def as_html(xhtml: str) -> str:
    """The page with `<script/>` and its like closed, and CDATA sections as text."""
    return _SYNTAX.sub(_rewrite, xhtml)
