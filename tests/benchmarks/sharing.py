"""What other callers' crawls cost a scrape, and what paused ones cost the server.

python -m tests.benchmarks.sharing [--paused 5000] [--rivals 300]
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
from tests.support.site import Site, address, html, tree

IDLE_SECONDS = 5
DELAY_SECONDS = 1


def report_idle(label, api, processes, url):
    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    time.sleep(1)
    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds() - before) / IDLE_SECONDS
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


def report_rivals(greedy, modest, count, url):
    crawls = [greedy.start(url, delay=DELAY_SECONDS) for _ in range(count)]
    body = {"url": url, "delay": DELAY_SECONDS}
    waits = [
        milliseconds(lambda: modest.post("/v1/scrape", json=body)) / 1000 / DELAY_SECONDS for _ in range(8)
    ]
    usual = statistics.median(waits)
    print(f"beside {count} crawls a scrape waits {usual:.2f} delays, at most {max(waits):.2f}", flush=True)
    for crawl_id in crawls:
        greedy.ok("DELETE", f"/crawl/{crawl_id}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--paused", type=int, default=5000)
    parser.add_argument("--rivals", type=int, default=300)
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
        report_idle("no crawls", modest, processes, site.url("/one"))
        report_rivals(greedy, modest, arguments.rivals, site.url("/0", address(0)))
        pause_many(greedy, arguments.paused, site.url("/0", address(1)))
        report_idle(f"{arguments.paused} paused", modest, processes, site.url("/one"))
        stop(server)


if __name__ == "__main__":
    main()
