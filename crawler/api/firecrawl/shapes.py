"""The shapes of Firecrawl's replies, for the type checker and the OpenAPI document."""

from typing import TYPE_CHECKING, Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from crawler.model.formats import FORMATS_BY_API_NAME

URL_LISTS = ("links", "images")
"""The formats of which Firecrawl gives only the URLs."""

if TYPE_CHECKING:
    ScrapedPage = dict[str, Any]
else:
    _keys = {name: each.value_type for name, each in FORMATS_BY_API_NAME.items()}
    _keys |= dict.fromkeys(URL_LISTS, list[str]) | {"rawHtml": str, "warning": str, "actions": dict[str, Any]}
    ScrapedPage = TypedDict("ScrapedPage", _keys, total=False)


class Scraped(TypedDict):
    success: bool
    data: ScrapedPage
    warning: NotRequired[str]


class MappedLink(TypedDict):
    url: str
    lastmod: NotRequired[str]


class Mapped(TypedDict):
    success: bool
    links: list[str] | list[MappedLink]
    data: NotRequired[dict[str, list[str]]]
    warning: NotRequired[str]


class JobStarted(TypedDict):
    success: bool
    id: str
    url: str
    invalidURLs: NotRequired[list[str]]
    warning: NotRequired[str]


class Job(TypedDict):
    success: bool
    id: str
    status: Literal["pending", "scraping", "completed", "failed", "cancelled"]
    total: int
    completed: int
    creditsUsed: int
    expiresAt: str
    data: list[ScrapedPage]
    error: NotRequired[str]
    warning: NotRequired[str]
    next: NotRequired[str]


class JobError(TypedDict):
    id: str
    timestamp: str
    url: str
    code: str
    error: str


class JobErrors(TypedDict):
    errors: list[JobError]
    robotsBlocked: list[str]
    next: NotRequired[str]


class ActiveCrawl(TypedDict):
    id: str
    teamId: str
    url: str
    created_at: str


class ActiveCrawls(TypedDict):
    success: bool
    crawls: list[ActiveCrawl]
