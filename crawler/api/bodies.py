"""Request bodies: the crawl options under their camelCase names, and the dialects' aliases for them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator
from pydantic.alias_generators import to_camel

from crawler.api.policy import CALLER_OPTIONS
from crawler.api.webhooks.shapes import Webhook
from crawler.model.options import Options
from crawler.model.options.group import Count
from crawler.model.options.tags import ADJUSTABLE, MAP, SCRAPE, Pairs

Url = Annotated[str, Field(description="example.com means https://example.com/.")]
Sitemap = Literal["skip", "include", "only"]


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


def _type_of(name: str) -> Any:
    """What a caller may send for an option. Workers use these on every page, so their size is bounded."""
    option, bounds = Options.model_fields[name], CALLER_OPTIONS[name]
    text: Any = Annotated[str, Field(max_length=bounds.most_characters)]
    if Options.is_repeatable(name):
        few = Field(max_length=bounds.most_items)
        if name in ("formats", "actions"):  # Firecrawl's clients send some as objects
            return Annotated[list[text | dict[str, Any]], few]
        if Options.tag_of(name, Pairs):
            return Annotated[dict[text, text], few] | Annotated[list[text], few]
        return Annotated[list[text], few]
    if _is_text(option.annotation):
        return text
    return option.rebuild_annotation()


def _is_text(annotation: Any) -> bool:
    return annotation is str or any(map(_is_text, get_args(annotation)))


def _body_with(names: Iterable[str]) -> Any:
    """A body with those of these options that are open to callers."""
    fields: dict[str, Any] = {
        name: (_type_of(name), Field(None, description=Options.model_fields[name].description))
        for name in names
        if name in CALLER_OPTIONS
    }
    return create_model("CallerOptions", __base__=Body, **fields)


if TYPE_CHECKING:

    class _ForScrapes(Body): ...

    class _ForMaps(Body): ...

    class _ForCrawls(Body): ...

    class _ForStartedCrawls(Body): ...
else:
    _ForScrapes = _body_with(Options.tagged(SCRAPE))
    _ForMaps = _body_with(Options.tagged(MAP))
    _ForCrawls = _body_with(Options.model_fields)
    _ForStartedCrawls = _body_with(Options.tagged(ADJUSTABLE))


class _FetchAliases(Body):
    render_mode: Literal["auto", "http", "browser"] | None = None
    """The same as render."""
    wait_for: Annotated[int, Field(ge=0, le=60_000)] | Annotated[str, Field(max_length=1000)] | None = None
    """Milliseconds for a page's scripts, or a CSS selector to wait for. It implies the browser."""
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


class _FollowAliases(Body):
    max_discovery_depth: Annotated[int, Field(ge=0, le=500)] | None = None
    """The same as maxDepth."""
    max_concurrency: Count | None = None
    """The same as maxConcurrentRequests."""
    allow_subdomains: bool | None = None
    """True is scope: domain."""
    regex_on_full_url: bool | None = Field(None, alias="regexOnFullURL")
    """Under /v1 and /v2, includePaths and excludePaths are searched in the whole URL."""


class ScrapeOptions(_FetchAliases, _ForScrapes):
    only_main_content: bool | None = None
    """Leave navigation and footers out of markdown and html. The default is true under /v2 only."""


class ScrapeBody(ScrapeOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://example.com"}]})
    url: Url


class MapBody(_FetchAliases, _FollowAliases, _ForMaps):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://example.com", "limit": 100}]})
    url: Url
    search: Annotated[str, Field(max_length=1000)] | None = None
    """Keep only URLs that have all these words in their address or title."""
    limit: Annotated[int, Field(ge=1, le=100_000)] = 5000
    """The most URLs to list."""
    filter_by_path: bool = True
    """False lists the whole site, not only what is under the URL's own path."""
    include_subdomains: bool | None = None
    """True is scope: domain."""


class CrawlBody(ScrapeOptions, _FollowAliases, _ForCrawls):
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
    """True is externalLinks, with a limit of 10,000 pages unless another is given."""
    crawl_entire_domain: bool | None = None
    """False follows only links under the URL's own path, and is the default under /v2."""
    allow_backward_links: bool | None = None
    """The same as crawlEntireDomain."""
    webhook: Webhook | None = None
    scrape_options: ScrapeOptions | None = None
    """Options for each page. The same options may be given beside this field."""


class BatchBody(ScrapeOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"urls": ["https://example.com"]}]})
    urls: Annotated[list[str], Field(min_length=1, max_length=10_000)]
    webhook: Webhook | None = None
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    """List bad URLs in the reply and go on, rather than refuse the batch."""
    max_concurrency: Count | None = None
    """The most requests at once."""


class ResumeBody(_ForStartedCrawls):
    model_config = ConfigDict(json_schema_extra={"examples": [{"maxPages": 500, "retryFailed": True}]})
    limit: Count | None = None
    """The same as maxPages."""
    retry_failed: bool = False
    """Queue again the URLs that were discarded for a cause that may pass."""
