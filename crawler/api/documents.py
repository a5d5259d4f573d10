"""A page's record as Firecrawl's document, as Markdown, and as the dashboard's preview."""

from typing import TYPE_CHECKING, Any, cast

from pydantic.alias_generators import to_camel

from crawler.api.dialects import FORMATS
from crawler.api.shapes import Document
from crawler.model.options import Options

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode
    from turbohtml import Element

_PREVIEW_CHARACTERS = 50_000


def record_key(name: str) -> str:
    """Where a page's record holds one of FORMATS."""
    return FORMATS[name].replace("-", "_")


def _body(record: dict[str, Any], options: Options, *, main_only: bool = False) -> "Element":
    from crawler.content import document, main_content, markdown, readable

    page = document.Document.stored(record)
    body = readable.readable(page, options.include_tags, options.exclude_tags)
    markdown.make_absolute(body, page)
    return main_content.main_content(body, page) if main_only and not options.include_tags else body


def markdown_of(record: dict[str, Any], options: Options) -> str | None:
    """The stored Markdown, or else the nearest that the record gives."""
    from crawler.content.markdown import write

    for key in ("markdown", "fit_markdown", "html", "citations", "text"):
        if isinstance(text := record.get(key), str):
            return write(_body(record, options)) if key == "html" else text
    return None


def _metadata(record: dict[str, Any]) -> dict[str, Any]:
    own = dict(record.get("metadata") or {})
    graph, robots = own.pop("open_graph", {}), own.pop("robots", {})
    own |= {f"og_{name}": graph.get(name) for name in ("title", "description", "url", "image", "site_name")}
    own |= {
        "robots": ", ".join(rule for rule, is_set in robots.items() if is_set),
        "published_time": own.pop("published", None),
        "modified_time": own.pop("modified", None),
        "headings": None,  # they are in the content, and would outweigh the rest
    }
    return {to_camel(name): value for name, value in own.items() if value} | {
        "title": record["title"],
        "sourceURL": record["url"],
        "url": record["final_url"],
        "statusCode": record["status_code"],
        "contentType": record["content_type"],
        "renderedWith": record["rendered_with"],
    }


def document(record: dict[str, Any], options: Options, shown: list[str] | None) -> Document:
    """With the formats in `shown`, or with all that the record has."""
    main_only, made = "onlyMainContent" in (shown or ()), dict[str, Any]()
    for name in FORMATS:
        value = record.get("fit_markdown" if main_only and name == "markdown" else record_key(name))
        if value is None or (shown and name not in shown):
            continue
        if name == "html":
            value = _body(record, options, main_only=main_only).html
        elif name in ("links", "images"):
            value = list(dict.fromkeys(each["url"] for each in value))
        made[name] = value
    return cast(Document, made | {"metadata": _metadata(record)})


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
