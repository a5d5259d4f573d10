"""What workers hand to the sink, and what the library hands to its caller."""

import threading
import time
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, Literal, Self

import msgpack
import orjson
import zstandard

from crawler.model.formats import FORMATS_BY_KEY

Outcome = Literal[
    "robots_disallowed", "robots_unreachable", "http_error", "timeout", "connection_error",
    "discarded_after_retries", "too_large", "not_html", "too_many_redirects", "redirect_out_of_scope",
    "duplicate", "private_address", "blocked", "trap", "filtered", "processing_error",
    "unreadable", "moved", "diverted", "extraction_failed", "noindex", "denied", "login_required",
    "listing",
]  # fmt: skip
Kind = Literal["page", "discard", "sitemap", "removal"]

RETRYABLE: frozenset[Outcome] = frozenset(
    {
        "robots_unreachable",
        "timeout",
        "connection_error",
        "discarded_after_retries",
        "processing_error",
        "extraction_failed",
        "login_required",
    }
)
"""Outcomes that another try may mend: `retry_failed` queues these again."""


class _Codec(threading.local):
    """Packers and zstd contexts are worth reusing, and must not be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.pack = msgpack.Packer().pack
        self.decompress = zstandard.ZstdDecompressor().decompress


_codec = _Codec()
_MAIN_PART = {"page": "pages", "discard": "discarded", "sitemap": "sitemaps", "removal": "changes"}


@lru_cache(maxsize=1)
def _second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def timestamp() -> str:
    """Now, as output files write it."""
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_second(second)}.{millisecond:03}Z"


def line(value: dict[str, Any]) -> bytes:
    """One line of a JSONL file."""
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


@dataclass(slots=True)
class Record:
    """The end of one URL, as the bytes to append to each output file.

    Workers do the serialising, so that the one sink of a crawl only copies. The parts are:

    - `pages`, `link_graph`, `discarded`, `changes`, `sitemaps`: one line of the file of that name;
    - `warc`: gzip members for the archive;
    - `file`: a non-HTML body, for the path under the page's `file` key;
    - `carry`: where an unchanged page lies in the `since` folder. The sink swaps it for that
      page's parts before any store sees the record.
    """

    kind: Kind
    url: str
    parts: dict[str, bytes]

    @property
    def data(self) -> dict[str, Any]:
        """The record's line in pages.jsonl, discarded.jsonl, sitemaps.jsonl or changes.jsonl."""
        data: dict[str, Any] = orjson.loads(self.parts[_MAIN_PART[self.kind]])
        return data

    @property
    def outlinks(self) -> list[str]:
        """A page's distinct http(s) links."""
        return orjson.loads(self.parts["link_graph"])["outlinks"] if self.kind == "page" else []

    @property
    def change(self) -> Literal["added", "changed", "removed"] | None:
        """In a recrawl, what changes.jsonl says of it."""
        return orjson.loads(self.parts["changes"])["change"] if "changes" in self.parts else None

    def pack(self) -> bytes:
        parts = _codec.compress(_codec.pack(self.parts))
        packed: bytes = _codec.pack({"kind": self.kind, "url": self.url, "parts": parts})
        return packed

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        record = msgpack.unpackb(packed)
        return cls(record["kind"], record["url"], msgpack.unpackb(_codec.decompress(record["parts"])))


@dataclass(frozen=True, slots=True)
class Page:
    """A stored page. Formats that were not asked for are None; `data` is its whole JSON line."""

    url: str
    final_url: str
    status_code: int
    headers: dict[str, str]
    content_type: str
    depth: int
    fetched_at: str
    title: str | None
    link_count: int
    rendered_with: Literal["http", "browser"]
    html: str | None = field(repr=False)
    markdown: str | None = field(repr=False)
    fit_markdown: str | None = field(repr=False)
    citations: str | None = field(repr=False)
    text: str | None = field(repr=False)
    metadata: dict[str, Any] | None = field(repr=False)
    links: list[dict[str, Any]] | None = field(repr=False)
    images: list[dict[str, Any]] | None = field(repr=False)
    feeds: list[dict[str, Any]] | None = field(repr=False)
    json_ld: list[Any] | None = field(repr=False)
    extracted: Any = field(repr=False)
    outlinks: list[str] = field(repr=False)
    data: dict[str, Any] = field(repr=False)
    change: Literal["added", "changed"] | None = None
    """In a recrawl, how it differs from the previous folder. None if it does not."""
    stale: bool = False
    """A recrawl could not check it, so this is its earlier record."""
    nothing_included: bool = False
    """`include_tags` matches nothing on it, so its text is empty."""
    still_growing: bool = False
    """It was still loading more when a limit, such as `max_scrolls`, ended the scrolling or the clicking."""

    @classmethod
    def of(cls, record: Record) -> Self:
        data = record.data
        values: dict[str, Any] = {each.name: data.get(each.name) for each in fields(cls)}
        values.update(outlinks=record.outlinks, data=data, change=record.change, stale="stale" in data)
        values["nothing_included"] = "nothing_included" in data
        values["still_growing"] = "still_growing" in data
        return cls(**values)

    def __getattr__(self, name: str) -> Any:
        """Every format in the registry is an attribute, also those that have no typed field above."""
        if name not in FORMATS_BY_KEY:
            raise AttributeError(f"a Page has no attribute {name!r}", name=name, obj=self)
        return self.data.get(name)


@dataclass(frozen=True, slots=True)
class CrawlIdentity:
    """Which crawl a store is opened for. `id` differs between two crawls of one name."""

    name: str
    id: str
    options: dict[str, Any]
    """The crawl's options, less the secret ones."""
    recrawl: bool = False
    """Whether the crawl was started with `since`."""
    seeds: tuple[str, ...] = ()
    """The first 1,000 seeds that the operator gave as arguments."""
    secrets: tuple[str, ...] = ()
    """The names of the secret options that the crawl uses."""
    plugins: tuple[str, ...] = ()
    """As module:name."""
