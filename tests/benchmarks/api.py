"""What the HTTP API's calls cost, on a real `crawler serve` and a site on loopback.

python -m tests.benchmarks.api [--pages 100000] [--rounds 200]
"""

import argparse
import statistics
import tempfile
import time

import httpx

from tests.api.servers import OPEN, serve, stop
from tests.support.processes import Commands, wait_until
from tests.support.site import Site, html, tree

TEXT = "Some words about the tides. " * 70
REPLY_PAGES = 100


def milliseconds(call):
    started = time.perf_counter()
    call().raise_for_status()
    return (time.perf_counter() - started) * 1000


def medians(rounds, *calls, between=lambda: None):
    """The calls take turns, so that a change in the machine's load falls on all alike."""
    times = []
    for _ in range(rounds + 5):
        times.append([milliseconds(call) for call in calls])
        between()
    return [statistics.median(column) for column in zip(*times[5:], strict=True)]


def starting_and_scraping(api, site, rounds):
    site["/one"] = html(text=TEXT)
    body = {"url": site.url("/one")}
    with httpx.Client(trust_env=False) as direct:
        scrape, fetch = medians(
            rounds,
            lambda: api.post("/v1/scrape", json=body),
            lambda: direct.get(body["url"]),
            between=lambda: time.sleep(0.05),  # so that the workers are idle again
        )
    print(f"scrape {scrape:.1f} ms, the fetch alone {fetch:.1f} ms: adds {scrape - fetch:.1f} ms")

    def until_idle():
        api.wait(api.ok("GET", "/crawls?limit=1")["crawls"][0]["id"])

    [start] = medians(rounds, lambda: api.post("/crawl", json=body), between=until_idle)
    print(f"start a crawl {start:.1f} ms")


def paging_and_status(api, site, pages, rounds):
    site.fallback = tree(pages, text=TEXT)
    small = api.start(site.url("/0"), maxDepth=1)
    api.wait(small)
    large, ids, urls, cursor, early = api.start(site.url("/0")), [], set(), "0", 0
    while cursor:
        running = api.status(large)["status"] != "completed"
        reply = api.ok("GET", f"/crawl/{large}/results?limit=1000&cursor={cursor}")
        ids += [result["id"] for result in reply["results"]]
        urls |= {result["url"] for result in reply["results"]}
        cursor, early = reply["cursor"], len(ids) if running else early
        time.sleep(0.2 if running else 0)
    assert len(ids) == len(urls) == pages, (len(ids), len(urls))
    print(f"{pages:,} results, each once; {early:,} were read while the crawl ran")

    wait_until(lambda: api.status(large)["status"] == "completed")
    for name, path in (("results", f"/crawl/{large}/results"), ("/v2 status", f"/v2/crawl/{large}")):
        first, last = medians(
            rounds,
            lambda path=path: api.get(path),
            lambda path=path: api.get(path, params={"cursor": ids[-REPLY_PAGES - 1]}),
        )
        print(f"{name}: first {REPLY_PAGES} pages {first:.1f} ms, last {REPLY_PAGES} {last:.1f} ms")
    few, many = medians(rounds, lambda: api.get(f"/crawl/{small}"), lambda: api.get(f"/crawl/{large}"))
    print(f"status: 11 pages {few:.1f} ms, {pages:,} pages {many:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Commands(folder) as commands, Site() as site:
        api = serve(commands, *OPEN, "--max-concurrent-per-domain", 64)
        starting_and_scraping(api, site, asked.rounds)
        paging_and_status(api, site, max(asked.pages, 2 * REPLY_PAGES), asked.rounds)
        stop(api)


if __name__ == "__main__":
    main()
