"""The shapes of Tiptoe's own replies, for the type checker, the OpenAPI document and MCP's output schemas."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

UrlStatus = Literal["completed", "discarded", "in_flight", "queued"]


class CrawlLinks(TypedDict):
    status: str
    pages: str
    results: str


class Started(TypedDict):
    id: str
    links: CrawlLinks
    warning: NotRequired[str]


class Counters(TypedDict):
    discovered: int
    queued: int
    inFlight: int
    pages: int
    discarded: int
    skipped: dict[str, int]
    unwritten: int


class DomainState(TypedDict):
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
    incomplete: bool
    failures: dict[str, int]
    retriable: int
    refreshing: bool
    changes: dict[str, int] | None
    error: str | None
    warning: str | None
    discards: dict[str, int]
    pagesPerSecond: float
    limitedBy: str | None
    domains: list[DomainState]
    createdAt: str
    endedAt: str | None
    links: CrawlLinks


class Details(Status):
    options: dict[str, Any]
    batch: bool


class Removed(TypedDict):
    id: str
    status: Literal["removed"]


class Why(TypedDict):
    url: str
    state: Literal["stored", "discarded", "waiting", "never queued"]
    rule: str | None
    detail: str
    linkedFrom: list[str]
    linkedFromCount: int


class TitledWhy(Why):
    titles: dict[str, str | None]


class Change(TypedDict):
    url: str
    change: Literal["added", "changed", "removed"]


class ChangeList(TypedDict):
    changes: list[Change]
    cursor: str | None


class CrawlList(TypedDict):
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


class ResultList(TypedDict):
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


class WorkerState(TypedDict):
    id: str
    inFlight: int
    concurrency: int
    committed: int
    browser: bool


class Overview(TypedDict):
    workers: list[WorkerState]
    sinks: int
    key: str | None
    credits: int | None
    minDelaySeconds: float
    maxConcurrentPerDomain: int


class Entry(TypedDict):
    url: str
    kind: Literal["stored", "failed", "left_out"]
    endedAt: int | None
    statusCode: int | None
    title: str | None
    contentUrl: str | None
    stale: bool
    outcome: str | None
    reason: str | None
    duplicateOf: str | None


class Entries(TypedDict):
    entries: list[Entry]
    total: int
    partial: bool
    """Not all of the folder has been read yet. Asking again reads more."""


class Urls(TypedDict):
    urls: list[str]
    total: int


class Section(TypedDict):
    section: str
    pages: int
    failures: int


class Sections(TypedDict):
    root: str
    sections: list[Section]
    others: Section


class Stretch(TypedDict):
    start: int
    end: int
    pages: list[int]
    failures: list[int]


class Rate(TypedDict):
    stepSeconds: int
    stretches: list[Stretch]


class Summary(TypedDict):
    site: Sections
    rate: Rate
    partial: bool
