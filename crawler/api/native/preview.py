"""A page as the dashboard previews it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_PREVIEW_CHARACTERS = 50_000


def preview(markdown: str) -> dict[str, Any]:
    """The start of some Markdown as a tree of tags and text, so that the dashboard parses no HTML."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    start = markdown[:_PREVIEW_CHARACTERS]
    tokens = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).parse(start)
    return {"markdown": start, "nodes": _nodes(SyntaxTreeNode(tokens), 0), "truncated": start != markdown}


def _nodes(parent: "SyntaxTreeNode", depth: int) -> list[Any]:
    nodes: list[Any] = []
    for node in parent.children:
        if node.type in ("text", "softbreak"):
            nodes.append(node.content or " ")
        elif node.type == "inline" or node.hidden or depth > 30:
            nodes += _nodes(node, depth)
        elif node.type in ("fence", "code_block", "code_inline", "image"):
            nodes.append({"tag": "pre" if node.block else node.tag, "children": [node.content]})
        else:
            nodes.append(
                {"tag": node.tag, "href": node.attrs.get("href"), "children": _nodes(node, depth + 1)}
            )
    return nodes
