"""How Tiptoe holds at scale.

seeds    a million seeds enqueued, on few domains and on many
claims   Redis's CPU a claim, by the URLs waiting and by the domains
memory   the RSS of a worker and of the sink through a crawl of 500,000 pages
workers  the rate with 1, 2, 4 and 8 workers, when responses are slow
sizing   what a page costs a worker's CPU, Redis's memory and the disk
polite   a crawl of 2,000 domains, with a delay of 1 s and responses that take 0.2 s
robots   a worker's CPU a page in polite crawls of 500 and 5,000 domains, each with its own robots.txt
"""

import math
import os
import time
from itertools import pairwise

import psutil

from tests.benchmarks import frontier, generated, nginx
from tests.benchmarks.cluster import cluster
from tests.benchmarks.measure import disk_bytes
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.support.processes import wait_until

_NO_DELAY = "--min-delay-seconds=0"


def seeds(report, size):
    count = size(1_000_000)
    report.table("Enqueueing seeds", [frontier.enqueue_row(count, each) for each in (size(1000), count)])


def claims(report, size):
    cases = [(10_000, 100), (size(10_000_000), 100), (size(500_000), 100), (size(500_000), size(100_000))]
    report.table("The cost of a claim", [frontier.claim_row(*case) for case in cases])


def _memory_row(running, started):
    sizes = {name: psutil.Process(each.pid).memory_info().rss for name, each in running.processes.items()}
    columns = {f"{name} MB": size / 1e6 for name, size in sizes.items()}
    return {"Pages": running.pages(), "Seconds": time.monotonic() - started, **columns}


def memory(report, size):
    count = size(500_000)
    site_count = math.ceil(count / generated.PAGES_A_SITE)
    with nginx.serve(generated.nginx_directives(), site_count) as sites, cluster() as running:
        running.start("worker", "worker")
        running.enqueue(sites.urls("/p"), _NO_DELAY, f"--max-pages={count}", "--max-concurrent-per-domain=8")
        started, samples = time.monotonic(), []
        while not samples or not running.is_done():
            time.sleep(0.25)
            samples.append(_memory_row(running, started))
            if len(samples) % 120 == 0:
                progress(f"{running.pages():,} pages")
        assert running.pages() == count, f"the crawl ended at {running.pages()} pages"
    tenths = {}
    for sample in samples:
        tenths.setdefault(min(sample["Pages"] * 10 // count, 9), []).append(sample)
    rows = [{name: max(each[name] for each in tenth) for name in samples[0]} for tenth in tenths.values()]
    report.table("The highest RSS in each tenth of a crawl", rows)


def workers(report, size, pause=0.5, concurrency=16):
    rows = []
    with generated.SlowSites(200, pause) as slow, cluster() as running:
        running.enqueue(slow.sites.urls("/p"), _NO_DELAY, "--ignore-robots")
        for count in range(1, 9):
            running.start(f"worker {count}", "worker", f"--concurrency={concurrency}")
            if count in (1, 2, 4, 8):
                time.sleep(2 * pause)
                rate, shares = running.watch(max(size(10), 2))
                rows.append(
                    {
                        "Workers": count,
                        "Pages a second": rate,
                        "Most possible": count * concurrency / pause,
                        "Times one worker": rate / rows[0]["Pages a second"] if rows else 1.0,
                        "Cores busy": sum(shares.values()),
                    }
                )
    report.table(f"Workers with {concurrency} requests at once, responses taking {pause} s", rows)


def _sizing_row(manual, site_count, compress):
    served = nginx.files(nginx.MANUALS[manual])
    with nginx.serve(served, site_count) as sites, cluster(*["--compress"] * compress) as running:
        running.start("worker", "worker")
        before = running.cpu()
        running.enqueue(sites.urls("/index.html"), _NO_DELAY, "--max-concurrent-per-domain=8")
        wait_until(running.is_done, 600, "the crawl")
        cpu, pages, redis = running.cpu_since(before), running.pages(), running.redis
        kept = {key: redis.memory_usage(key, samples=0) or 0 for key in redis.scan_iter("crawler:default:*")}
        # Every site has the same outside links, so they are counted apart from the pages.
        skipped = kept.pop(b"crawler:default:skipped")
        return {
            "Manual": manual,
            "Output": "compressed" if compress else "plain",
            "Pages": pages,
            "Pages a CPU second, one worker": pages / cpu["worker"],
            "Disk bytes a page": disk_bytes(running.output) / pages,
            "Redis bytes a finished page": sum(kept.values()) / pages,
            "Redis bytes a skipped link": skipped / redis.hlen("crawler:default:skipped"),
        }


def sizing(report, size):
    rows = [_sizing_row(manual, size(10), compress) for manual in nginx.MANUALS for compress in (False, True)]
    report.table("What a page costs", rows)
    count = size(100_000)
    few, many = (frontier.enqueue_row(count, each)["Redis bytes a seed"] for each in (size(100), count))
    report.table("Redis bytes", [{"A waiting URL of 80 bytes": few, "A waiting domain": many - few}])


def polite(report, size, delay=1.0, pause=0.2):
    count, seconds = size(2000), max(size(20), 2)
    with generated.SlowSites(count, pause) as slow, cluster() as running:
        for number in range(len(os.sched_getaffinity(0))):
            running.start(f"worker {number + 1}", "worker")
        running.enqueue(slow.sites.urls("/p"), f"--min-delay-seconds={delay}")
        wait_until(lambda: running.pages() > count, what="a page from each domain")
        own_cpu = time.process_time()
        rate, shares = running.watch(seconds)
        shares["the sites"] = (time.process_time() - own_cpu) / seconds
        limit = running.commands.status("default")["limited_by"]
    gaps = [later - earlier for times in slow.arrivals.values() for earlier, later in pairwise(times)]
    row = {
        "Domains": count,
        "Pages a second": rate,
        "Most possible": count / delay,
        "Requests": sum(map(len, slow.arrivals.values())),
        "Early requests": sum(gap < delay for gap in gaps),
        "Shortest gap ms": min(gaps) * 1000,
        "Limited by": limit or "",
    }
    report.table("A polite, broad crawl", [row])
    report.table("Its CPU", [{"Process": name, "Share of a core": share} for name, share in shares.items()])


def _robots_row(count, seconds):
    directives = generated.nginx_directives() + generated.robots_directives()
    with nginx.serve(directives, count) as sites, cluster() as running:
        running.start("worker", "worker")
        running.enqueue(sites.urls("/p"))
        wait_until(lambda: running.pages() > 2 * count, 120, "two pages from each domain")
        rate, shares = running.watch(seconds)
    costs = {f"{name} µs a page": share / rate * 1e6 for name, share in shares.items()}
    return {"Domains": count, "Pages a second": rate, **costs}


def robots(report, size):
    rows = [_robots_row(size(count), max(size(12), 2)) for count in (500, 5000)]
    report.table("A polite crawl, with a robots.txt on each domain", rows)


PARTS = {part.__name__: part for part in (seeds, claims, memory, workers, sizing, polite, robots)}


def main():
    parser = command_line("scale", __doc__)
    add_choices(parser, "--parts", PARTS)
    parser.add_argument("--fraction", type=float, default=1, help="of the full sizes, from 0.01; default: 1")
    arguments = parser.parse_args()
    if arguments.fraction < 0.01:
        parser.error("--fraction must be 0.01 or more")
    report = Report(arguments.json)
    for name in arguments.parts:
        PARTS[name](report, lambda full: math.ceil(full * arguments.fraction))


if __name__ == "__main__":
    main()
