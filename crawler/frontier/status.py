"""What a crawl is doing."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from crawler.frontier.cluster import Cluster
from crawler.frontier.connection import RedisClient
from crawler.frontier.waits import WAITS, limited_by
from crawler.model.records import RETRYABLE

__all__ = ["WAITS", "CrawlStatus", "DomainStatus", "crawl_status"]

_LIVE = ("pending", "running")


@dataclass(frozen=True, slots=True)
class DomainStatus:
    domain: str
    queued: int
    in_flight: int
    pages: int
    waits_for: str
    """A key of WAITS."""
    wait_seconds: float
    delay_seconds: float


@dataclass(frozen=True, slots=True)
class CrawlStatus:
    """At every instant, discovered = queued + in_flight + pages + discarded."""

    id: str
    """The crawl's name."""
    status: str
    stop_reason: str | None
    discovered: int
    queued: int
    in_flight: int
    pages: int
    discarded: int
    skipped: dict[str, int]
    """Distinct links that never entered the frontier, by rule."""
    unwritten: int
    unwritten_bytes: int
    discards: dict[str, int]
    marks: dict[str, int]
    """Counts of needs_browser and extraction_error pages, and of a recrawl's changes."""
    pages_per_second: float
    limited_by: str | None
    domains: list[DomainStatus]
    created_at: str
    ended_at: str | None
    credits_spent: int
    seeded: bool
    seed_redirects: int
    remarks: dict[str, str]
    """Examples for the summary: first_discard, seed_redirect."""
    error: str | None = None
    """Why the crawl failed, while its status is `failed`."""
    incomplete: bool = False
    """It ended without much of what it should have fetched. Running or resuming it again goes on."""
    incomplete_reason: str | None = None
    idle_filters: tuple[str, ...] = ()
    """Once it has ended, a message for each filter that matched no URL."""

    @property
    def ended(self) -> bool:
        return self.status not in ("pending", "running", "paused")

    @property
    def retriable(self) -> int:
        """How many discards `retry_failed` would queue again."""
        return sum(count for outcome, count in self.discards.items() if outcome in RETRYABLE)

    @property
    def why_no_pages(self) -> str:
        if self.error:
            return f"the crawl failed: {self.error}"
        if self.incomplete_reason:
            return self.incomplete_reason
        url, _, rest = self.remarks.get("first_discard", "").partition(" ")
        outcome, _, reason = rest.partition(" ")
        return f"{url}: {reason} ({outcome})" if url else f"the crawl is {self.status}"

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def _number(stats: dict[str, str], name: str) -> int:
    """Under Redis 7.2, an earlier release may have stored 100000000 as 1e+8."""
    return int(float(stats.get(name, 0)))


def _group(stats: dict[str, str], name: str) -> dict[str, int]:
    """The counters named `name:PART` that are not zero, by their part."""
    found = sorted(stat for stat in stats if stat.startswith(name + ":") and stats[stat] != "0")
    return {stat.partition(":")[2]: _number(stats, stat) for stat in found}


def _time(ms: int) -> str:
    return datetime.fromtimestamp(ms / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _rate(stats: dict[str, str], now: int) -> float:
    pages = _number(stats, "pages") - _number(stats, "rate_pages")
    return round(pages * 1000 / max(now - _number(stats, "rate_at"), 1), 2)


def _idle_filters(remarks: dict[str, str]) -> tuple[str, ...]:
    """From the rows of lua/reports/filters_tried.lua."""
    messages = (row.partition(" ")[2] for name, row in sorted(remarks.items()) if name.startswith("filter "))
    return tuple(filter(None, messages))


def _domain(look: Any) -> DomainStatus:
    return DomainStatus(
        domain=look.domain,
        queued=look.queued,
        in_flight=look.in_flight,
        pages=look.pages,
        waits_for=look.waits_for,
        wait_seconds=look.wait_ms / 1000,
        delay_seconds=look.delay_ms / 1000,
    )


async def crawl_status(
    client: RedisClient, name: str, *, cluster: Cluster | None = None, domains: int = 10
) -> CrawlStatus:
    """One consistent look at a crawl. Its cost does not grow with the crawl.

    A running crawl whose keys cannot be read is failed, as any other script would fail it.
    """
    look = await client.run("inspect", crawl=name, domains=domains)
    if look.fault and look.stats.get("status", "running") in _LIVE:
        await client.run("fail", crawl=name, cause=look.fault)
        look = await client.run("inspect", crawl=name, domains=domains)
    stats = look.stats
    live = stats["status"] in _LIVE
    incomplete = stats["stop_reason"] == "incomplete"
    is_done = stats["status"] == "completed"
    return CrawlStatus(
        id=name,
        status=stats["status"],
        stop_reason=stats["stop_reason"] or None,
        discovered=_number(stats, "discovered"),
        queued=_number(stats, "queued"),
        in_flight=_number(stats, "in_flight"),
        pages=_number(stats, "pages"),
        discarded=_number(stats, "discarded"),
        skipped=_group(stats, "skipped"),
        unwritten=look.unwritten,
        unwritten_bytes=_number(stats, "unwritten_bytes"),
        discards=_group(stats, "discarded"),
        marks=_group(stats, "marked"),
        pages_per_second=_rate(stats, look.now) if live else 0,
        limited_by=limited_by(look, cluster) if live else None,
        domains=[_domain(each) for each in look.domains],
        created_at=_time(_number(stats, "created_at") - look.clock_offset),
        ended_at=_time(_number(stats, "ended_at") - look.clock_offset) if stats["stop_reason"] else None,
        credits_spent=_number(stats, "credits_spent"),
        seeded=stats["seeded"] == "1",
        seed_redirects=_number(stats, "seed_redirects"),
        remarks=look.examples,
        error=stats.get("error") if stats["status"] == "failed" else None,
        incomplete=incomplete,
        incomplete_reason=stats["incomplete_reason"] if incomplete else None,
        idle_filters=_idle_filters(look.examples) if is_done and _number(stats, "pages") else (),
    )
