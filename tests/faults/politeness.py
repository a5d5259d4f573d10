"""Politeness and fairness as the sites see them. scripts/soak runs these at full size."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tests.faults.rig import assert_running
from tests.support.processes import wait_until
from tests.support.site import address, hang, html, status

CONCURRENCY = 2
_LINKS = 200


class Hanging(NamedTuple):
    """Domains that never answer, or that answer only for robots.txt."""

    domains: int = 0
    on_robots: bool = True
    timeout: float = 15


_NONE = Hanging()


@dataclass
class Figures:
    shortest_gap: float
    """Between two requests to one domain, as a share of the delay."""
    most_at_once: int
    rate_used: float
    """The healthy domains' requests in the window, as a share of what the delay allows."""
    requests: dict
    """By crawl, in the window."""

    def assert_polite(self):
        assert self.shortest_gap >= 0.9, self
        assert self.most_at_once <= CONCURRENCY, self


def _serve(site, healthy, *, seconds, hang_on_robots):
    async def answer(hit):
        if hit.address not in healthy and (hang_on_robots or hit.path != "/robots.txt"):
            await hang(hit)
            return None
        await asyncio.sleep(seconds)
        if hit.path == "/robots.txt":
            return status(404)
        return html(*(f"{hit.path}{number}" for number in range(_LINKS) if hit.path.endswith("/")))

    site.fallback = answer


def measure(
    rig, site, *, domains, window, crawls=2, workers=3, delay=1.0, room=256, seconds=0.2, hanging=_NONE
):
    """Crawl the same domains with each crawl. The window opens once each crawl is past its seeds."""
    names = [f"crawl{number}" for number in range(crawls)]
    healthy = {address(hanging.domains + number) for number in range(domains)}
    _serve(site, healthy, seconds=seconds, hang_on_robots=hanging.on_robots)
    for name in names:  # the hanging domains come first, and have enough seeds to fill their slots
        seeds = [
            site.url(f"/{name}/{page}", address(n)) for n in range(hanging.domains) for page in range(20)
        ]
        seeds += [site.url(f"/{name}/", host) for host in sorted(healthy)]
        (rig.folder / "seeds").write_text("\n".join(seeds))
        pace = ("--min-delay-seconds", delay, "--max-concurrent-per-domain", CONCURRENCY, "--render", "http")
        rig.run(
            "enqueue", "--seeds-file", "seeds", "--crawl", name, "--timeout-seconds", hanging.timeout, *pace
        )
    processes = [rig.sink(), *(rig.start("worker", "--concurrency", room) for _ in range(workers))]
    wait_until(lambda: all(rig.counters(name)["pages"] >= domains for name in names), 120)
    opened_at = time.monotonic()
    time.sleep(window)
    wait_until(lambda: all(rig.counters(name)["pages"] >= 2 * domains for name in names))
    assert_running(*processes)
    inside = [hit for hit in list(site.hits) if hit.address in healthy and 0 <= hit.at - opened_at < window]
    return Figures(
        shortest_gap=round(min(site.gaps()) / delay, 3),
        most_at_once=site.most_at_once(),
        rate_used=round(len(inside) / (domains * window / delay), 3),
        requests=dict(Counter(hit.path.split("/")[1] for hit in inside)),
    )
