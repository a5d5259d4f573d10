"""A page's record as Firecrawl's document."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from pydantic.alias_generators import to_camel

from crawler.api.crawl import CrawlView
from crawler.api.dialects import SHOWN_FORMATS
from crawler.api.firecrawl.shapes import URL_LISTS, ScrapedPage
from crawler.api.sent_urls import sent_urls
from crawler.browser.rendering import png_data_url
from crawler.content.document import Document
from crawler.formats.source import PageSource
from crawler.frontier.connection import RedisClient
from crawler.model.options import Options
from crawler.output.bodies import body_path


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Only texts and numbers, which is all that many vector stores take as metadata."""
    for name, value in values.items():
        if not value:
            continue
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}_")
            continue
        if isinstance(value, list):
            is_words = all(isinstance(each, str) for each in value)
            value = ", ".join(value) if is_words else orjson.dumps(value).decode()
        yield to_camel(prefix + name), value


def _metadata(record: dict[str, Any]) -> dict[str, Any]:
    own = dict(record.get("metadata") or {})
    graph, robots = own.pop("open_graph", {}), own.pop("robots", {})
    own |= {f"og_{name}": graph.get(name) for name in ("title", "description", "url", "image", "site_name")}
    own |= {
        "title": record["title"],
        "robots": ", ".join(rule for rule, is_set in robots.items() if is_set),
        "published_time": own.pop("published", None),
        "modified_time": own.pop("modified", None),
        "headings": None,  # they are in the content, and would outweigh the rest
    }
    return dict(_flat(own)) | {
        "sourceURL": record["url"],
        "url": record["final_url"],
        "statusCode": record["status_code"],
        "contentType": record["content_type"],
        "renderedWith": record["rendered_with"],
    }


def document(
    record: dict[str, Any], options: Options, shown: list[str] | None, folder: Path | None = None
) -> ScrapedPage:
    """The page with the formats in `shown`, or with all that the record has."""
    main_only = "onlyMainContent" in (shown or ())
    page: ScrapedPage = {}
    for name, stored in SHOWN_FORMATS.items():
        value = record.get("fit_markdown" if main_only and name == "markdown" else str(stored.key))
        if value is None or (shown and name not in shown):
            continue
        if name == "html":
            source = PageSource(Document.stored(record), options)
            value = (source.main_content if main_only else source.linked_body).html
        elif name in URL_LISTS:
            value = list(dict.fromkeys(each["url"] for each in value))
        elif name == "screenshot" and folder:
            path = body_path(folder, value)
            value = png_data_url(path.read_bytes()) if path.is_file() else ""
        page[name] = value
    if "actions" in record:
        page["actions"] = record["actions"]
    return page | {"metadata": _metadata(record)}


async def documents(
    server: RedisClient, crawl: CrawlView, records: list[dict[str, Any]]
) -> list[ScrapedPage]:
    """A crawl's pages. A batch has one for each URL as it was sent."""
    options, shown = crawl.stored.options, crawl.note.get("shown")
    sent = await sent_urls(server, crawl.stored, [record["url"] for record in records])

    def convert() -> Iterator[ScrapedPage]:
        for record, urls in zip(records, sent, strict=True):
            page = document(record, options, shown, crawl.folder)
            yield from (page | {"metadata": page["metadata"] | {"sourceURL": url}} for url in urls)

    return await asyncio.to_thread(list, convert())
