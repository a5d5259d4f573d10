"""The shapes of replies, for the type checker, the OpenAPI document and MCP's output schemas."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

UrlStatus = Literal["completed", "discarded", "in_flight", "queued"]


class Error(TypedDict):
    success: Literal[False]
    error: str
    errorCode: str


class Links(TypedDict):
    status: str
    pages: str
    results: str


class Started(TypedDict):
    id: str
    links: Links
    warning: NotRequired[str]


class Counters(TypedDict):
    discovered: int
    queued: int
    inFlight: int
    pages: int
    discarded: int
    skipped: dict[str, int]
    unwritten: int


class Domain(TypedDict):
    domain: str
    queued: int
    inFlight: int
    pages: int
    waitsFor: str
    waitSeconds: float


class Status(TypedDict):
    id: str
    url: str | None
    status: str
    counters: Counters
    creditsSpent: int
    stopReason: str | None
    error: str | None
    warning: str | None
    discards: dict[str, int]
    pagesPerSecond: float
    limitedBy: str | None
    domains: list[Domain]
    createdAt: str
    endedAt: str | None
    links: Links


class Crawls(TypedDict):
    crawls: list[Status]
    cursor: str | None


class Result(TypedDict):
    id: str
    url: str
    finalUrl: str
    statusCode: int
    title: str | None
    depth: int
    contentType: str
    fetchedAt: str
    contentUrl: str | None
    content: NotRequired[dict[str, Any]]


class Results(TypedDict):
    results: list[Result]
    cursor: str | None


class UrlState(TypedDict):
    url: str
    status: UrlStatus
    depth: NotRequired[int]
    statusCode: NotRequired[int | None]
    title: NotRequired[str | None]
    contentUrl: NotRequired[str | None]
    outcome: NotRequired[str]
    reason: NotRequired[str]


class UrlStates(TypedDict):
    pages: list[UrlState]
    cursor: str | None


class Document(TypedDict, total=False):
    markdown: str
    html: str
    rawHtml: str
    fitMarkdown: str
    citations: str
    text: str
    links: list[str]
    images: list[str]
    feeds: list[dict[str, Any]]
    jsonLd: list[Any]
    metadata: dict[str, Any]
    warning: str


class Scraped(TypedDict):
    success: bool
    data: Document
    warning: NotRequired[str]


class MappedLink(TypedDict):
    url: str
    lastmod: str | None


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
    data: list[Document]
    error: str | None
    warning: str | None
    next: str | None


class JobError(TypedDict):
    id: str
    timestamp: str
    url: str
    code: str
    error: str


class JobErrors(TypedDict):
    errors: list[JobError]
    robotsBlocked: list[str]
    next: str | None


class Worker(TypedDict):
    id: str
    inFlight: int
    concurrency: int
    committed: int
    browser: bool


class Overview(TypedDict):
    workers: list[Worker]
    sinks: int
    key: str | None
    credits: int | None
    minDelaySeconds: float
    maxConcurrentPerDomain: int
