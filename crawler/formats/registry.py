"""The formats of a page record. Only those that were asked for are computed."""

from collections.abc import Callable
from typing import Any

from crawler.content import markdown
from crawler.content.document import Document
from crawler.content.main_content import main_content
from crawler.content.readable import readable
from crawler.formats.inventory import anchor_texts, feeds, images, links
from crawler.formats.json_ld import json_ld
from crawler.formats.metadata import metadata
from crawler.model.options import Options

__all__ = ["anchor_texts", "render"]

_TEXT_FORMATS = frozenset({"markdown", "fit-markdown", "citations", "text"})
_DATA_FORMATS: dict[str, Callable[[Document], Any]] = {
    "metadata": metadata,
    "links": links,
    "images": images,
    "feeds": feeds,
    "json-ld": json_ld,
}


def render(document: Document, options: Options) -> dict[str, Any]:
    """The page record's key for each of `options.formats` other than html and warc."""
    record = {} if _TEXT_FORMATS.isdisjoint(options.formats) else _texts(document, options)
    for name in options.formats:
        if name in _DATA_FORMATS:
            record[name.replace("-", "_")] = _DATA_FORMATS[name](document)
    return record


def _texts(document: Document, options: Options) -> dict[str, Any]:
    wanted, record = options.formats, {}
    body = readable(document, options.include_tags, options.exclude_tags)
    if "text" in wanted:
        record["text"] = body.to_text()
    if _TEXT_FORMATS.intersection(wanted) != {"text"}:
        markdown.make_absolute(body, document)
    if "markdown" in wanted:
        record["markdown"] = markdown.write(body)
    if "citations" in wanted:
        record["citations"] = markdown.with_citations(body)
    if "fit-markdown" in wanted:
        # Whoever names the elements to include has already said where the content is.
        record["fit_markdown"] = markdown.write(
            body if options.include_tags else main_content(body, document)
        )
    return record
