"""A page's Markdown as a tree of tags and text, so that the dashboard parses no HTML."""

import functools
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.tree import SyntaxTreeNode

_PART_CHARACTERS = 100_000
_MOST_PART_CHARACTERS = 1_600_000
_DEEPEST = 30
# As Pandoc reads them, so that "$5 or $6" is none.
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\$(?![\s$])(?:\\.|[^$\\\n])+(?<!\s)\$(?!\d)")


def preview(markdown: str, start: int) -> dict[str, Any]:
    """The part of the Markdown that begins at `start`, and where the next begins, if there is one."""
    from markdown_it.tree import SyntaxTreeNode

    part = markdown[start : _end_of_part(markdown, start)]
    end = start + len(part)
    nodes = _nodes(SyntaxTreeNode(_parser().parse(part)), 0)
    return {"markdown": part, "nodes": nodes, "next": end if end < len(markdown) else None}


def _end_of_part(markdown: str, start: int) -> int:
    """A part ends between two blocks, so a table or a code block stays whole unless it is vast."""
    size = _PART_CHARACTERS
    while start + size < len(markdown):
        text = markdown[start : start + size]
        blocks = [each for each in _parser(inline=False).parse(text) if each.level == 0 and each.map]
        if len(blocks) > 1 and blocks[-1].map:
            return start + sum(len(line) + 1 for line in text.split("\n")[: blocks[-1].map[0]])
        if size >= _MOST_PART_CHARACTERS:
            break
        size *= 2
    return start + size


@functools.cache
def _parser(*, inline: bool = True) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    parser.inline.ruler.before("escape", "formula", _read_formula)
    return parser if inline else parser.disable("inline")


def _read_formula(state: "StateInline", silent: bool) -> bool:
    """Keeps the backslashes and underscores of TeX from being read as Markdown."""
    match = _FORMULA.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("formula", "var", 0).content = match[0]
    state.pos = match.end()
    return True


def _nodes(parent: "SyntaxTreeNode", depth: int) -> list[Any]:
    nodes: list[Any] = []
    for node in parent.children:
        if node.type == "html_inline" and node.content == "<br>":  # it parts the lines of a table's cell
            nodes.append({"tag": "br", "children": []})
        elif node.type in ("text", "html_inline"):
            nodes.append(node.content)
        elif node.type == "softbreak":
            nodes.append(" ")
        elif node.type == "inline" or node.hidden or depth > _DEEPEST:
            nodes += _nodes(node, depth)
        elif node.type in ("fence", "code_block", "code_inline", "image", "formula"):
            nodes.append({"tag": "pre" if node.block else node.tag, "children": [node.content]})
        else:
            kept = {name: node.attrs[name] for name in ("href", "start") if name in node.attrs}
            nodes.append({"tag": node.tag, **kept, "children": _nodes(node, depth + 1)})
    return nodes
