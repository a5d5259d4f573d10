"""Says in words what holds a crawl back."""

from typing import Any

from crawler.frontier.cluster import Cluster

_OVERDUE_MS = 500

WAITS = {
    "delay": "the delay between requests (`min_delay_seconds`)",
    "crawl_delay": "the Crawl-delay in robots.txt",
    "slowdown": "a longer delay, since the site answered 429 or 503",
    "retry_after": "the site's Retry-After",
    "other_delay": "the longer delay of another crawl, which asked the site last",
    "slots": "requests in flight (`max_concurrent_per_domain`)",
    "address": "room at its IP address (`max_requests_per_address`)",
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


def _declined(look: Any) -> str | None:
    """Why a worker left the crawl alone, unless another has taken it up."""
    stats = look.stats
    if "declined" not in stats or stats["leases"] != "0":
        return None
    untouched = float(stats["active_at"]) <= float(stats["declined_at"])
    return stats["declined"] if untouched or look.overdue_ms > _OVERDUE_MS else None


def limited_by(look: Any, cluster: Cluster | None) -> str | None:
    """For a running crawl, from the results of lua/inspect.lua."""
    if cluster and cluster.redis_problem:
        return cluster.redis_problem
    if reason := _declined(look):
        return reason
    if cluster and not cluster.workers:
        return "no worker is running"
    if cluster and 0 < cluster.redis_max_memory * 0.99 <= cluster.redis_memory:
        return "Redis is full (maxmemory)"
    if look.obstacle == "local_fault":
        return f"a fault on our side: {look.stats['local_fault']}"
    if look.obstacle:
        return _CRAWL_WAITS[look.obstacle]
    if look.overdue_ms > _OVERDUE_MS:
        return "the workers: add more, or raise `concurrency`"
    waits = [domain.waits_for for domain in look.domains]
    return WAITS[max(waits, key=waits.count)] if waits else None
