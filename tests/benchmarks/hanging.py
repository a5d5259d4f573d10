"""How many pages reach the output while one URL of the site never answers, with default options.

python -m tests.benchmarks.hanging [--seconds 117]
"""

import argparse
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.processes import Commands, lines
from tests.support.site import Site, address, hang, html, tree

FANOUTS = (10, 3, 1)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=117)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, Commands(folder) as commands, Site() as site:
        shapes = [(10, None), *((fanout, path) for fanout in FANOUTS for path in ("/-", "/hanging/last"))]
        hosts = [address(number) for number in range(len(shapes))]
        trees = {host: tree(100_000, fanout) for host, (fanout, _) in zip(hosts, shapes, strict=True)}
        site.fallback = lambda hit: trees[hit.address](hit)
        for host, (fanout, path) in zip(hosts, shapes, strict=True):
            if path:  # the first or the last of its depth
                site[host, "/0"] = html(path, *(f"/{child + 1}" for child in range(fanout)))
                site[host, path] = hang
        crawl = commands.start(
            "crawl", *(site.url("/0", host) for host in hosts), "-o", "out", "--max-depth", 500
        )
        time.sleep(seconds)
        stored = Counter(
            page["url"].split("/")[2].partition(":")[0] for page in lines(Path(folder, "out/pages.jsonl"))
        )
        crawl.send_signal(signal.SIGINT)
        crawl.wait()
        for host, (fanout, path) in zip(hosts, shapes, strict=True):
            requests = Counter(site.paths(host))
            attempts = requests.pop(path, 0)
            repeats = requests.total() - len(requests)
            print(
                f"{fanout} links a page, {path or 'nothing'} hangs: {stored[host]} pages, "
                f"{attempts} attempts, {repeats} repeated requests, least gap {min(site.gaps(host)):.3f} s"
            )


if __name__ == "__main__":
    main()
