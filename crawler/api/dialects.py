"""From a request body in any dialect to an Order. Nothing that a caller asks for is dropped in silence."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic.alias_generators import to_snake

from crawler.api.bodies import Body, MapBody, ResumeBody, ScrapeBody
from crawler.api.browser_fields import translate_browser_fields
from crawler.api.errors import ApiError
from crawler.api.firecrawl.filters import translate_path_filters
from crawler.api.policy import CALLER_OPTIONS, Order
from crawler.config import Config
from crawler.errors import UsageError
from crawler.model.formats import FORMATS, FORMATS_BY_API_NAME

Dialect = Literal["native", "v1", "v2"]

SHOWN_FORMATS = FORMATS_BY_API_NAME | {"rawHtml": FORMATS["html"]}
"""Each format's name in replies, and the format that is stored for it."""
_MOST_WARNINGS = 100
_PAGES_WITH_EXTERNAL_LINKS = 10_000
_INCLUDE_FILTERS = ("include_paths", "include_path_patterns", "include_urls")
_UNSUPPORTED_FORMATS = {
    "json", "extract", "summary", "changeTracking", "attributes",
    "branding", "product", "menu", "question", "query", "highlights", "audio", "video",
}  # fmt: skip

_CRAWL_DEFAULTS: dict[Dialect, dict[str, Any]] = {"v1": {"scope": "origin"}, "v2": {"sitemaps": True}}
# Later entries win, and an option under its own name wins over all of them.
_ALIASES: dict[str, Callable[[Any], dict[str, Any]]] = {
    "render_mode": lambda mode: {"render": mode},
    "timeout": lambda ms: {"timeout_seconds": ms / 1000},
    "ignore_robots_txt": lambda on: {"ignore_robots": on},
    "robots": lambda mode: {"ignore_robots": mode == "ignore"},
    "delay": lambda seconds: {"min_delay_seconds": seconds},
    "ignore_query_parameters": lambda on: {"query": "strip"} if on else {},
    "max_discovery_depth": lambda depth: {"max_depth": depth},
    "max_concurrency": lambda count: {"max_concurrent_requests": count},
    "allow_external_links": lambda on: (
        {"external_links": True, "max_pages": _PAGES_WITH_EXTERNAL_LINKS} if on else {}
    ),
    "limit": lambda count: {"max_pages": count},
    "store": lambda on: {"no_store": not on},
    "ignore_sitemap": lambda on: {"sitemaps": not on},
    "sitemap": lambda mode: {"sitemaps": mode != "skip"},
    "include_subdomains": lambda on: {"scope": "domain"} if on else {},
    "allow_subdomains": lambda on: {"scope": "domain"} if on else {},
}
# Fields of Firecrawl's clients that change nothing here: whatever their value, or with these values.
_HARMLESS_FIELDS = {"origin", "integration", "maxAge", "storeInCache", "fastMode", "blockAds"}
_HARMLESS_VALUES: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("mobile", "skipTlsVerification", "zeroDataRetention"), (False,)),
    **dict.fromkeys(("removeBase64Images", "deduplicateSimilarURLs"), (True,)),
    "parsers": ([],),
    "proxy": ("basic", "auto"),
    "sitemap": ("include",),
}
_OPERATORS_ONLY = {*Config.model_fields, "user_agent", "plugin"} - {*CALLER_OPTIONS, "seeds"}


def _given(body: Body, warnings: list[str]) -> dict[str, Any]:
    """The known fields that the caller set, with those of scrapeOptions among them."""
    for name, value in (body.model_extra or {}).items():
        if name in _HARMLESS_FIELDS or value in _HARMLESS_VALUES.get(name, ()):
            continue
        is_firecrawls_proxy = value in ("stealth", "enhanced")  # a kind of proxy, where ours is an address
        if to_snake(name[:100]) in _OPERATORS_ONLY and not is_firecrawls_proxy:
            raise ApiError(400, "invalid_request", f"{name} can be set only by the server's operator")
        warnings.append(f"{name[:100]} is not supported here and was ignored")
    del warnings[_MOST_WARNINGS:]
    known = body.model_fields_set & type(body).model_fields.keys()
    given = {name: value for name in known if (value := getattr(body, name)) is not None}
    nested = given.pop("scrape_options", None)
    return _given(nested, warnings) | given if nested else given


def _shown(asked: list[Any], warnings: list[str]) -> list[str]:
    """The formats that were asked for, under their names in replies."""
    shown = []
    for each in asked:
        name = each.get("type") if isinstance(each, dict) else each
        if not isinstance(name, str):
            raise UsageError("formats: an object must name its format under 'type'")
        if name in FORMATS:
            name = FORMATS[name].api_name or name
        if name in SHOWN_FORMATS:
            shown.append(name)
        elif name in _UNSUPPORTED_FORMATS or name in FORMATS:
            warnings.append(f"the format {name} is not supported and was left out")
        else:
            raise UsageError(f"formats: {name[:100]!r} is not one of {', '.join(SHOWN_FORMATS)}")
    return list(dict.fromkeys(shown))


def _choose_formats(order: Order, given: dict[str, Any], dialect: Dialect) -> None:
    default = "html" if dialect == "native" else "markdown"
    order.shown = _shown(given.get("formats", []), order.warnings) or [default]
    for name, each in FORMATS_BY_API_NAME.items():
        if each.turned_on_by and order.options.get(each.turned_on_by) and name not in order.shown:
            order.shown.append(name)
    stored = {name: each.name for name, each in SHOWN_FORMATS.items()}
    if given.get("only_main_content", dialect == "v2"):
        stored["markdown"] = "fit-markdown"
        order.shown.append("onlyMainContent")
    order.options["formats"] = [stored[name] for name in order.shown if name in stored]
    if dialect != "native":
        order.options["formats"].append("metadata")


def _choose_paths(order: Order, given: dict[str, Any], dialect: Dialect, *, whole_site: bool) -> None:
    if dialect != "native":
        translate_path_filters(order.options, on_whole_url=given.get("regex_on_full_url", False))
    if not (whole_site or any(map(order.options.get, _INCLUDE_FILTERS))):
        order.options.setdefault("only_under_seed", True)


def _options_in(given: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for alias, translate in _ALIASES.items():
        if alias in given:
            options |= translate(given[alias])
    return options | {name: given[name] for name in CALLER_OPTIONS if name in given}


def changes_of(body: ResumeBody) -> Order:
    """The new limits and pacing for a crawl that has started."""
    for name in body.model_extra or ():
        if to_snake(name[:100]) in CALLER_OPTIONS:
            raise UsageError(f"{name} cannot change once a crawl has started: start a new crawl")
    warnings: list[str] = []
    return Order([], _options_in(_given(body, warnings)), warnings=warnings)


def order_of(body: Body, dialect: Dialect) -> Order:
    warnings: list[str] = []
    given = _given(body, warnings)
    translate_browser_fields(given, warnings)
    wait_seconds = given["timeout"] / 1000 if "timeout" in given else None
    if isinstance(body, MapBody):  # there these two are about the reply, not the crawl
        given = {name: value for name, value in given.items() if name not in ("limit", "timeout")}
    is_crawl = "url" in given and not isinstance(body, MapBody | ScrapeBody)
    options = dict(_CRAWL_DEFAULTS.get(dialect, {})) if is_crawl else {}
    options |= _options_in(given)
    if given.get("sitemap") == "only":
        warnings.append("sitemap: only is not supported, so links are followed as well")
    urls = given.get("urls") or [given["url"]]
    order = Order(urls, options, wait_seconds=wait_seconds, warnings=warnings, webhook=given.get("webhook"))
    if isinstance(body, MapBody):
        _choose_paths(order, given, dialect, whole_site=not body.filter_by_path)
        return order
    _choose_formats(order, given, dialect)
    if is_crawl:
        whole_site = given.get("crawl_entire_domain", given.get("allow_backward_links", dialect != "v2"))
        _choose_paths(order, given, dialect, whole_site=whole_site)
    return order
