"""Makes a page's formats. Only those that are wanted are imported and computed."""

import functools
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from crawler.content.document import Document
from crawler.formats.source import PageSource
from crawler.model.formats import FORMATS, FORMATS_BY_KEY, Format
from crawler.model.options import Options

_load = functools.cache(pkgutil.resolve_name)


def load_formats(options: Options) -> None:
    """Load now what the wanted formats would load for their first page."""
    for wanted in options.wanted_formats():
        if wanted.function:
            _load(wanted.function)
        if wanted.is_main_content:
            from crawler.content import main_content  # noqa: F401
            from crawler.content.classifier.model import trained_model

            trained_model()


def render(document: Document, options: Options) -> dict[str, Any]:
    """Each of the wanted formats, under its key in the page's record."""
    return render_source(PageSource(document, options))


def render_source(source: PageSource) -> dict[str, Any]:
    wanted = source.options.wanted_formats()
    return {each.key: _make(each, source) for each in wanted if each.key and each.function}


def _make(wanted: Format, source: PageSource) -> Any:
    assert wanted.function
    return _load(wanted.function)(source)


def markdown_of_document(document: Document, options: Options) -> str:
    """The page as Markdown, whatever the crawl's formats are."""
    return str(_make(FORMATS["markdown"], PageSource(document, options)))


def markdown_of_html(record: Mapping[str, Any], options: Options) -> str:
    """A stored page's HTML as Markdown."""
    return markdown_of_document(Document.stored(record), options)


def nearest_markdown(record: Mapping[str, Any], convert: Callable[[Mapping[str, Any]], str]) -> str | None:
    """A stored page's Markdown, or else the nearest that its formats give. `convert` is for its HTML."""
    for key, stored in FORMATS_BY_KEY.items():
        if stored.is_text and isinstance(text := record.get(key), str):
            return convert(record) if key == "html" else text
    if isinstance(chunks := record.get("chunks"), list):
        return "\n\n".join(chunk["text"] for chunk in chunks)
    return None


def markdown_of_record(record: Mapping[str, Any], options: Options) -> str | None:
    return nearest_markdown(record, functools.partial(markdown_of_html, options=options))
