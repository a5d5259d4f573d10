"""A page's record as Firecrawl's document."""

from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from crawler.api.dialects import SHOWN_FORMATS
from crawler.api.firecrawl.shapes import URL_LISTS, ScrapedPage
from crawler.browser.rendering import png_data_url
from crawler.content.document import Document
from crawler.formats.source import PageSource
from crawler.model.options import Options
from crawler.output.bodies import body_path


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
