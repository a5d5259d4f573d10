"""What crawls and the cluster are doing, and what holds them back."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from crawler.frontier.admin import no_such_crawl
from crawler.frontier.cluster import HEARTBEAT_SECONDS as HEARTBEAT_SECONDS
from crawler.frontier.cluster import Cluster as Cluster
from crawler.frontier.cluster import cluster_status as cluster_status
from crawler.frontier.cluster import processes as processes
from crawler.frontier.connection import RedisClient
from crawler.model.records import RETRYABLE

_OVERDUE_MS = 500

WAITS = {
    "delay": "the delay between requests (`min_delay_seconds`)",
    "crawl_delay": "the Crawl-delay in robots.txt",
    "slowdown": "a longer delay, since the site answered 429 or 503",
    "retry_after": "the site's Retry-After",
    "slots": "requests in flight (`max_concurrent_per_domain`)",
    "depth": "the last pages of the current depth",
    "retry": "a retry's backoff",
    "robots": "robots.txt",
    "probe": "the site to answer again",
    "max_pages_per_domain": "a higher `max_pages_per_domain`",
    "worker": "a worker with room",
}
_CRAWL_WAITS = {
    "seeding": "its seeds are still being added",
    "sink": "the sink: too many results are not on disk yet",
    "max_pages": "the last pages under `max_pages`",
    "max_concurrent_requests": "`max_concurrent_requests`",
    "credits": "the key's last credits",
}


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
        url, _, rest = self.remarks.get("first_discard", "").partition(" ")
        outcome, _, reason = rest.partition(" ")
        return f"{url}: {reason} ({outcome})" if url else f"the crawl is {self.status}"

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def _pairs(flat: list[bytes]) -> dict[str, str]:
    return {k.decode(): v.decode(errors="replace") for k, v in zip(flat[::2], flat[1::2], strict=True)}


def _group(stats: dict[str, str], name: str) -> dict[str, int]:
    found = ((key.partition(":"), value) for key, value in sorted(stats.items()))
    return {part: int(value) for (group, _, part), value in found if group == name and part and value != "0"}


def _time(ms: str) -> str:
    return datetime.fromtimestamp(int(ms) / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _declined(stats: dict[str, str], overdue_ms: int) -> str | None:
    """Why a worker left the crawl alone, unless another has taken it up."""
    if "declined" not in stats or stats["leases"] != "0":
        return None
    untouched = int(stats["active_at"]) <= int(stats["declined_at"])
    return stats["declined"] if untouched or overdue_ms > _OVERDUE_MS else None


def _limit(
    obstacle: str, overdue_ms: int, domains: list[DomainStatus], cluster: Cluster | None
) -> str | None:
    if cluster and not cluster.workers:
        return "no worker is running"
    if cluster and 0 < cluster.redis_max_memory * 0.99 <= cluster.redis_memory:
        return "Redis is full (maxmemory)"
    if obstacle:
        return _CRAWL_WAITS[obstacle]
    if overdue_ms > _OVERDUE_MS:
        return "the workers: add more, or raise `concurrency`"
    waits = [domain.waits_for for domain in domains]
    return WAITS[max(waits, key=waits.count)] if waits else None


async def crawl_status(
    server: RedisClient, name: str, *, cluster: Cluster | None = None, domains: int = 10
) -> CrawlStatus:
    """One consistent look at a crawl. Its cost does not grow with the crawl."""
    reply = await server.run("inspect", name, domains)
    if reply is None:
        raise no_such_crawl(name)
    now, flat, remarks, unwritten, obstacle, overdue_ms, rows = reply
    stats = _pairs(flat)
    live = stats["status"] in ("pending", "running")
    waiting = [
        DomainStatus(domain.decode(), queued, in_flight, pages, what.decode(), left / 1000, delay / 1000)
        for domain, queued, in_flight, pages, what, left, delay in rows
    ]
    rate = (int(stats["pages"]) - int(stats["rate_pages"])) * 1000 / max(now - int(stats["rate_at"]), 1)
    return CrawlStatus(
        id=name,
        status=stats["status"],
        stop_reason=stats["stop_reason"] or None,
        discovered=int(stats["discovered"]),
        queued=int(stats["queued"]),
        in_flight=int(stats["in_flight"]),
        pages=int(stats["pages"]),
        discarded=int(stats["discarded"]),
        skipped=_group(stats, "skipped"),
        unwritten=unwritten,
        unwritten_bytes=int(stats["unwritten_bytes"]),
        discards=_group(stats, "discarded"),
        marks=_group(stats, "marked"),
        pages_per_second=round(rate, 2) if live else 0,
        limited_by=_declined(stats, overdue_ms) or _limit(obstacle.decode(), overdue_ms, waiting, cluster)
        if live
        else None,
        domains=waiting,
        created_at=_time(stats["created_at"]),
        ended_at=_time(stats["ended_at"]) if stats["stop_reason"] else None,
        credits_spent=int(stats.get("credits_spent", 0)),
        seeded=stats["seeded"] == "1",
        seed_redirects=int(stats.get("seed_redirects", 0)),
        remarks=_pairs(remarks),
        error=stats.get("error") if stats["status"] == "failed" else None,
    )
