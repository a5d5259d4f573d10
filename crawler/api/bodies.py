"""Request bodies: the crawl options under their camelCase names, and the dialects' aliases for them."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator
from pydantic.alias_generators import to_camel

from crawler.api.policy import CALLER_OPTIONS
from crawler.model.options import Count, Options

MOST_FILTERS = 100
Filters = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=MOST_FILTERS)]
Lines = Annotated[list[Annotated[str, Field(max_length=8192)]], Field(max_length=100)]
Pairs = Annotated[dict[str, Annotated[str, Field(max_length=8192)]], Field(max_length=100)]
Url = Annotated[str, Field(description="example.com means https://example.com/.")]
Sitemap = Literal["skip", "include", "only"]

# Every worker does these for every page or link, so a caller's are bounded.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("include_paths", "exclude_paths", "include_tags", "exclude_tags"), Filters),
    **dict.fromkeys(("headers", "cookies"), Pairs | Lines),
    "topic": Annotated[str, Field(max_length=1000)],
    "formats": Annotated[list[str | dict[str, Any]], Field(max_length=50)],
}
_CONTENT = ("formats", "include_tags", "exclude_tags")
_LINKS = (
    "max_pages", "max_pages_per_domain", "max_depth", "scope", "include_paths", "exclude_paths", "strategy",
    "topic", "min_relevance", "max_concurrent_requests",
)  # fmt: skip
_STORING = ("follow_binary", "sitemaps", "no_store")
_FETCHING = tuple(name for name in CALLER_OPTIONS if name not in (*_CONTENT, *_LINKS, *_STORING))


class Body(BaseModel):
    """Fields that it does not know are kept, so that the reply can name them."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="allow",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value is not None}


def _options(names: tuple[str, ...]) -> Any:
    """A body with these fields of Options."""
    fields: dict[str, Any] = {}
    for name in names:
        option = Options.model_fields[name]
        kind = _TYPES.get(name) or option.rebuild_annotation()
        fields[name] = (kind, Field(None, description=option.description))
    return create_model("Options", __base__=Body, **fields)


if TYPE_CHECKING:

    class _Storing(Body): ...

    class _Links(Body): ...

    class _Content(Body): ...

    class _Fetching(Body): ...
else:
    _Fetching, _Content, _Links, _Storing = map(_options, (_FETCHING, _CONTENT, _LINKS, _STORING))


class _Fetch(_Fetching):
    render_mode: Literal["auto", "http", "browser"] | None = None
    """The same as render."""
    wait_for: Annotated[int, Field(ge=0, le=60_000)] | None = None
    """Milliseconds for a page's scripts. It implies the browser, unless renderMode is given."""
    timeout: Annotated[int, Field(ge=1, le=3_600_000)] | None = None
    """Milliseconds: for the whole of a scrape or map, or for each response of a crawl."""
    robots: Literal["obey", "ignore"] | None = None
    """ignore needs a server that allows it."""
    ignore_robots_txt: bool | None = None
    """The same as ignoreRobots."""
    delay: Annotated[float, Field(ge=0)] | None = None
    """The same as minDelaySeconds."""
    ignore_query_parameters: bool | None = None
    """True is query: strip."""


class _Follow(_Links):
    max_discovery_depth: Annotated[int, Field(ge=0, le=500)] | None = None
    """The same as maxDepth."""
    max_concurrency: Count | None = None
    """The same as maxConcurrentRequests."""
    allow_subdomains: bool | None = None
    """True is scope: domain."""


class ScrapeOptions(_Fetch, _Content):
    only_main_content: bool | None = None
    """Leave navigation and footers out of markdown and html. The default is true under /v2 only."""


class ScrapeBody(ScrapeOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://example.com"}]})
    url: Url


class MapBody(_Fetch, _Follow):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://example.com", "limit": 100}]})
    url: Url
    search: Annotated[str, Field(max_length=1000)] | None = None
    """Keep only URLs that have all these words in their address or title."""
    limit: Annotated[int, Field(ge=1, le=100_000)] = 5000
    """The most URLs to list."""
    include_subdomains: bool | None = None
    """True is scope: domain."""


class CrawlBody(ScrapeOptions, _Follow, _Storing):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://example.com", "maxPages": 9}]})
    url: Url
    limit: Count | None = None
    """The same as maxPages."""
    store: bool | None = None
    """False is noStore."""
    sitemap: Sitemap | None = None
    """include is sitemaps: true, and the default under /v2."""
    ignore_sitemap: bool | None = None
    """The opposite of sitemaps."""
    allow_external_links: bool | None = None
    """True is scope: any."""
    crawl_entire_domain: bool | None = None
    """False follows only links under the URL's own path, and is the default under /v2."""
    scrape_options: ScrapeOptions | None = None
    """Options for each page. The same options may be given beside this field."""


class BatchBody(ScrapeOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"urls": ["https://example.com"]}]})
    urls: Annotated[list[str], Field(min_length=1, max_length=10_000)]
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    """List bad URLs in the reply and go on, rather than refuse the batch."""
    max_concurrency: Count | None = None
    """The most requests at once."""
