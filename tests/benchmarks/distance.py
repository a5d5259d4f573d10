"""A polite crawl of 300 domains by three workers that are far from Redis.

The delay is 1 s and responses take 0.2 s. A proxy lengthens each round trip to Redis.
It exits 1 if a request is early, or if less than 93% of the allowed rate is used at 20 ms.
"""

import sys
import time
from itertools import pairwise
from statistics import median

import redis

from tests.benchmarks.cluster import cluster
from tests.benchmarks.generated import SlowSites
from tests.benchmarks.report import Report, command_line
from tests.faults.proxy import SlowProxy
from tests.support.processes import wait_until

DOMAINS, WORKERS, DELAY, RESPONSE_SECONDS = 300, 3, 1.0, 0.2


def _ping_for(seconds, url):
    """The round trips that a worker would see meanwhile."""
    trips, end_at = [], time.monotonic() + seconds
    with redis.Redis.from_url(url) as client:
        while (started := time.monotonic()) < end_at:
            client.ping()
            trips.append(time.monotonic() - started)
            time.sleep(0.25)
    return trips


def measure(added_ms, seconds):
    with (
        SlowSites(DOMAINS, RESPONSE_SECONDS) as slow,
        cluster() as running,
        SlowProxy(running.server, added_ms / 1000) as proxy,
    ):
        for number in range(WORKERS):
            running.start(f"worker {number + 1}", "worker", "--redis", proxy.url)
        running.enqueue(slow.sites.urls("/p"), f"--min-delay-seconds={DELAY}")
        wait_until(lambda: running.pages() >= DOMAINS, what="a page from each domain")
        opened_at = time.time()
        trips = _ping_for(seconds, proxy.url)
        closed_at = time.time()
        wait_until(lambda: all(times[-1] > closed_at for times in slow.arrivals.values()), what="each domain")
    pairs = [pair for times in slow.arrivals.values() for pair in pairwise(times)]
    gaps = [later - earlier for earlier, later in pairs]
    in_window = [later - earlier for earlier, later in pairs if later > opened_at and earlier < closed_at]
    return {
        "Added ms": added_ms,
        "Median round trip ms": median(trips) * 1000,
        "% of the allowed rate": 100 * len(in_window) * DELAY / sum(in_window),
        "Requests": sum(map(len, slow.arrivals.values())),
        "Early requests": sum(gap < DELAY for gap in gaps),
        "Shortest gap ms": min(gaps) * 1000,
    }


def main():
    parser = command_line("distance", __doc__)
    parser.add_argument("--ms", type=int, nargs="+", default=[0, 20, 40], help="default: 0 20 40")
    parser.add_argument("--seconds", type=float, default=15, help="of each measurement; default: 15")
    arguments = parser.parse_args()
    report = Report(arguments.json)
    rows = [measure(added_ms, arguments.seconds) for added_ms in arguments.ms]
    report.table("A polite crawl, by the round trip to Redis", rows)
    if any(row["Early requests"] for row in rows):
        sys.exit("a request was early")
    if any(row["Added ms"] <= 20 and row["% of the allowed rate"] < 93 for row in rows):
        sys.exit("less than 93% of the allowed rate was used")


if __name__ == "__main__":
    main()
