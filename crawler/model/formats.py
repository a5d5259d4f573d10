"""The registry of formats. Flags, the API, `Page`, `export`, `scrape` and the recrawl all read it.

A new format is one entry here, and one file in crawler/formats/.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True, slots=True)
class Format:
    name: str
    """As the `formats` option names it."""
    key: str | None
    """Its key in a page's record, and its attribute of Page. None for one that is a file of its own."""
    api_name: str | None
    """None keeps it from callers of the API."""
    function: str | None
    """As module:name. It takes a formats.source.PageSource, and is imported when first needed."""
    value_type: Any = str
    """What the function returns."""
    is_text: bool = False
    """Whether it is the page's content as text, which `scrape` prints as it is and `export` can write."""
    is_main_content: bool = False
    """Whether it holds nothing but the page's main content."""
    options: tuple[str, ...] = ()
    """The options that shape it."""
    turned_on_by: str | None = None
    """An option that it needs, and that asks for it without its being named."""

    @property
    def is_made_of_text(self) -> bool:
        """Whether it is one of the text formats, which are made from what a reader sees of the page."""
        return "include_tags" in self.options


_SELECTORS = ("include_tags", "exclude_tags")
_OBJECTS = list[dict[str, Any]]

# Where Markdown is wanted from a stored page, the first of these text formats that it has is taken.
_ENTRIES = (
    Format(
        name="markdown",
        key="markdown",
        api_name="markdown",
        function="crawler.formats.markdown:markdown",
        is_text=True,
        options=_SELECTORS,
    ),
    Format(
        name="fit-markdown",
        key="fit_markdown",
        api_name="fitMarkdown",
        function="crawler.formats.fit_markdown:fit_markdown",
        is_text=True,
        is_main_content=True,
        options=_SELECTORS,
    ),
    Format(
        name="html",
        key="html",
        api_name="html",
        function="crawler.formats.html:html",
        is_text=True,
    ),
    Format(
        name="citations",
        key="citations",
        api_name="citations",
        function="crawler.formats.citations:citations",
        is_text=True,
        options=_SELECTORS,
    ),
    Format(
        name="text",
        key="text",
        api_name="text",
        function="crawler.formats.text:text",
        is_text=True,
        options=_SELECTORS,
    ),
    Format(
        name="chunks",
        key="chunks",
        api_name="chunks",
        function="crawler.formats.chunks:chunks",
        value_type=_OBJECTS,
        is_main_content=True,
        options=(*_SELECTORS, "chunk_size"),
    ),
    Format(
        name="metadata",
        key="metadata",
        api_name="metadata",
        function="crawler.formats.metadata:metadata",
        value_type=dict[str, Any],
    ),
    Format(
        name="links",
        key="links",
        api_name="links",
        function="crawler.formats.links:links",
        value_type=_OBJECTS,
    ),
    Format(
        name="images",
        key="images",
        api_name="images",
        function="crawler.formats.images:images",
        value_type=_OBJECTS,
    ),
    Format(
        name="feeds",
        key="feeds",
        api_name="feeds",
        function="crawler.formats.feeds:feeds",
        value_type=_OBJECTS,
    ),
    Format(
        name="json-ld",
        key="json_ld",
        api_name="jsonLd",
        function="crawler.formats.json_ld:json_ld",
        value_type=_OBJECTS,
    ),
    Format(
        name="fields",
        key="fields",
        api_name="fields",
        function="crawler.formats.fields:fields",
        value_type=dict[str, str | None] | list[dict[str, str | None]],
        options=("fields", "rows"),
        turned_on_by="fields",
    ),
    Format(name="screenshot", key="screenshot", api_name="screenshot", function=None),  # by the browser
    Format(name="warc", key=None, api_name=None, function=None),
)
FORMATS = {each.name: each for each in _ENTRIES}
FORMATS_BY_KEY = {each.key: each for each in _ENTRIES if each.key}
FORMATS_BY_API_NAME = {each.api_name: each for each in _ENTRIES if each.api_name}
