"""/health and /metrics. They need no key, so they name no crawl, URL or host."""

from collections.abc import Iterator, Mapping
from typing import get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crawler.frontier import listing
from crawler.frontier.cluster import Cluster, cluster_status
from crawler.model.records import Outcome
from crawler.version import __version__

router = APIRouter(tags=["Monitoring"])
_STATUSES = ("pending", "running", "paused", "completed", "cancelled", "failed", "out_of_credits")


@router.get("/health")
async def health(request: Request, response: Response) -> dict[str, str | int | list[str]]:
    """503 while Redis is away or takes no new work. `problems` also tells of a lack of workers or a sink."""
    cluster = await cluster_status(request.app.state.service.server)
    status = "degraded" if cluster.problems() else "ok"
    if cluster.redis_problem:
        status, response.status_code = "unavailable", 503
    return {
        "status": status,
        "problems": cluster.problems(),
        "version": __version__,
        "workers": len(cluster.workers),
        "sinks": len(cluster.sinks),
    }


def _gauges(name: str, text: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"crawler_{name}", text, labels=[label])
    for value, count in values.items():
        family.add_metric([value], count)
    return family


class _Snapshot(Collector):
    """Sums over crawls are gauges, since deleting a crawl lowers them."""

    def __init__(self, statuses: Mapping[str, int], sums: Mapping[str, int], cluster: Cluster) -> None:
        self._statuses, self._sums, self._cluster = statuses, sums, cluster

    def collect(self) -> Iterator[Metric]:
        sums, cluster = self._sums, self._cluster
        yield _gauges("crawls", "Crawls, by status.", "status", {s: self._statuses[s] for s in _STATUSES})
        states = {state: sums[state] for state in ("queued", "in_flight", "pages", "discarded")}
        yield _gauges("urls", "URLs of all crawls, by state.", "state", states)
        discards = {outcome: sums[f"discarded:{outcome}"] for outcome in get_args(Outcome)}
        yield _gauges("discards", "Discards of all crawls, by outcome.", "outcome", discards)
        for name, text, value in (
            ("unwritten_bytes", "Results that the sink has yet to write.", sums["unwritten_bytes"]),
            ("frontier_urls", "URLs that running crawls have queued.", sums["frontier"]),
            ("workers", "Live workers.", len(cluster.workers)),
            ("sinks", "Live sinks.", len(cluster.sinks)),
            ("older_processes", "Processes of an older release in use.", len(cluster.left_behind())),
            ("redis_memory_bytes", "Memory that Redis uses.", cluster.redis_memory),
            ("redis_max_memory_bytes", "Redis's maxmemory, or 0.", cluster.redis_max_memory),
            ("redis_writable", "1 while Redis takes new work.", int(not cluster.redis_problem)),
        ):
            yield GaugeMetricFamily(f"crawler_{name}", text, value)
        commits = CounterMetricFamily("crawler_commits", "Leases that a worker finished.", labels=["worker"])
        for worker in cluster.workers:
            commits.add_metric([worker.id], worker.committed)
        yield commits


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """For Prometheus."""
    server = request.app.state.service.server
    snapshot = _Snapshot(*await listing.totals(server), await cluster_status(server))
    return Response(generate_latest(snapshot), media_type=CONTENT_TYPE_PLAIN_0_0_4)
