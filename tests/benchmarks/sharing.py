"""What other callers' crawls cost a scrape and a crawl, and what paused ones cost the server.

python -m tests.benchmarks.sharing [--paused 5000] [--rivals 300] [--idle-seconds 60]
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.api.servers import OPEN, Api, serve, stop
from tests.benchmarks.api import milliseconds
from tests.support.processes import Commands, wait_until
from tests.support.site import Reply, Site, address, html, slow, tree

BRIEF_SECONDS = 5
DELAY_SECONDS = 1


def report_idle(label, api, processes, url, seconds):
    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    time.sleep(1)
    before = cpu_seconds()
    time.sleep(seconds)
    share = (cpu_seconds() - before) / seconds
    scrape = statistics.median(
        milliseconds(lambda: api.post("/v1/scrape", json={"url": url})) for _ in range(50)
    )
    threads = processes[0].num_threads()
    print(
        f"{label}: idle at {share:.1%} of a core, {threads} threads, a scrape takes {scrape:.1f} ms",
        flush=True,
    )


def pause_many(api, count, url):
    def start_and_pause(_):
        api.ok("POST", f"/crawl/{api.start(url, delay=1)}/pause")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start_and_pause, range(count)))
    wait_until(lambda: len(list(api.directory.iterdir())) >= count)


def report_one_site(greedy, modest, count, site):
    """Each scrape follows the last at once, which is the worst case: every fifth lets a crawl go first.

    The delay is the site's Crawl-delay, since one that a key asked for would not bind the other key.
    """
    site.fallback, site["/robots.txt"] = tree(1000), Reply(f"User-agent: *\nCrawl-delay: {DELAY_SECONDS}")
    crawls = [greedy.start(site.url("/0", address(0))) for _ in range(count)]
    waits = []
    for number in range(10):
        called_at, path = time.monotonic(), f"/{900 + number}"
        modest.ok("POST", "/v1/scrape", url=site.url(path, address(0)))
        asked_at = next(hit.at for hit in site.hits if hit.path == path)
        waits.append((asked_at - called_at) / DELAY_SECONDS)
    usual = statistics.median(waits)
    print(f"beside {count} crawls a scrape waits {usual:.3f} delays, at most {max(waits):.3f}", flush=True)
    for crawl_id in crawls:
        greedy.ok("DELETE", f"/crawl/{crawl_id}")


def report_many_sites(greedy, modest, count):
    """The rivals' sites are slow enough to fill the worker, and leave it CPU to spare."""
    with Site() as own, Site() as others:
        own.fallback, others.fallback = slow(0.05, tree(100_000)), slow(1, tree(100_000))

        def report(label):
            time.sleep(3)
            before = len(own.hits)
            time.sleep(BRIEF_SECONDS)
            rate = (len(own.hits) - before) / BRIEF_SECONDS
            scrape = statistics.median(
                milliseconds(lambda: modest.post("/v1/scrape", json={"url": own.url("/0")})) for _ in range(9)
            )
            print(
                f"{label}: a crawl makes {rate:.1f} requests a second, a scrape takes {scrape:.0f} ms",
                flush=True,
            )

        crawls = [(modest, modest.start(own.url("/0", address(2))))]
        report("alone")
        crawls += [(greedy, greedy.start(others.url("/0", address(3 + n)))) for n in range(count)]
        report(f"beside {count} crawls of other sites")
        for api, crawl_id in crawls:
            api.ok("DELETE", f"/crawl/{crawl_id}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--paused", type=int, default=5000)
    parser.add_argument("--rivals", type=int, default=300)
    parser.add_argument("--idle-seconds", type=float, default=60, help="housekeeping comes once a minute")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Commands(folder) as commands, Site() as site:
        site.fallback, site["/one"] = tree(1000), html()
        server = serve(commands, *OPEN, "--workers", 1)
        greedy, modest = (
            Api(
                server.url,
                commands.run("keys", "create", "-o", "out").stdout.strip(),
                directory=server.directory,
            )
            for _ in range(2)
        )
        modest.ok("POST", "/v1/scrape", url=site.url("/one"))
        processes = [parent := psutil.Process(server.process.pid), *parent.children(recursive=True)]
        print("counting", ", ".join(process.name() for process in processes))
        report_idle("no crawls", modest, processes, site.url("/one"), BRIEF_SECONDS)
        if arguments.rivals:
            with Site() as paced:
                report_one_site(greedy, modest, arguments.rivals, paced)
            report_many_sites(greedy, modest, arguments.rivals)
        if count := arguments.paused:
            pause_many(greedy, count, site.url("/0", address(1)))
            report_idle(f"{count} paused", modest, processes, site.url("/one"), arguments.idle_seconds)
        stop(server)


if __name__ == "__main__":
    main()
