"""What a rendered page costs Tiptoe, Crawlee and Crawl4AI with the same Chromium; and a soak.

Each is given the same URLs, renders four at once and stores the HTML. The peers are told what to wait for.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from crawler.browser.programs import find_program
from tests.benchmarks import browser_lists, script_apps
from tests.benchmarks.measure import CRAWLER, metered, run, scratch
from tests.benchmarks.script_apps import APPS, last_words
from tests.support.processes import REPO, Commands, lines

CRAWLERS = ("tiptoe", "crawlee", "crawl4ai")
_FLAGS = ("--max-depth=0", "--min-delay-seconds=0", "--max-concurrent-per-domain=4", "--workers=1")
_MOST_GROWTH = 1.1


class _Run(NamedTuple):
    whole: int
    cpu: float
    wall: float


def _write_urls(folder, origin, app, pages):
    urls = [origin + APPS[app].path.format(number) for number in range(pages)]
    (folder / "urls.txt").write_text("\n".join(urls))
    return urls


def _count_whole(folder, urls):
    stored = {page["url"]: page["html"] for page in lines(folder / "out/pages.jsonl")}
    return sum(last_words(number) in stored.get(url, "") for number, url in enumerate(urls))


def _tiptoe(folder):
    return (*CRAWLER, "crawl", "--seeds-file", folder / "urls.txt", *_FLAGS, "-o", folder / "out")


def _measure(origin, app, name, arguments):
    """One run's whole pages, CPU seconds for a page, and wall seconds."""
    with scratch() as folder:
        urls = _write_urls(folder, origin, app, arguments.pages)
        peer = (arguments.peers / "bin/python", "-m", "tests.benchmarks.peers.in_browsers", name)
        command = _tiptoe(folder) if name == "tiptoe" else (*peer, APPS[app].selector)
        with metered() as cost:
            run(*command, folder=folder, env={"CRAWLER_CHROMIUM": find_program()})
        return _Run(_count_whole(folder, urls), cost.cpu / len(urls), cost.wall)


def _spread(values, digits):
    """The median, and the range if there are several."""
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, statistics.median, max))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def compare(origin, arguments):
    """The crawlers take turns in each round, so that a change in the machine's speed falls on all of them."""
    print("| App | Crawler | Fewest whole pages | ms of CPU a page | Times the first's | Wall seconds |")
    print("|---|---|---|---|---|---|")
    for app in arguments.apps:
        runs = {name: [] for name in arguments.crawlers}
        for _ in range(arguments.rounds):
            for name in runs:
                runs[name].append(_measure(origin, app, name, arguments))
        for name, own in runs.items():
            pairs = zip(own, runs[arguments.crawlers[0]], strict=True)
            figures = (
                f"{min(each.whole for each in own)} of {arguments.pages}",
                _spread([1000 * each.cpu for each in own], 0),
                _spread([each.cpu / first.cpu for each, first in pairs], 2),
                _spread([each.wall for each in own], 1),
            )
            print(f"| {app} | {name} | {' | '.join(figures)} |", flush=True)


def _megabytes(process):
    """Of a process and its descendants, with shared memory counted once."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 1e6


def soak(origin, arguments):
    """Fails unless every page is whole, and the crawl's second half takes no more memory than its first."""
    samples = []
    with scratch() as folder:
        urls = _write_urls(folder, origin, arguments.apps[0], arguments.pages)
        with psutil.Popen(_tiptoe(folder), env=Commands(folder).env, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    samples.append(_megabytes(process))
                time.sleep(1)
        whole = _count_whole(folder, urls)
    eighths = [samples[len(samples) * part // 8 : len(samples) * (part + 1) // 8] for part in range(8)]
    medians = [round(statistics.median(part)) for part in eighths]
    print(f"{whole} of {len(urls)} pages whole. MB in each eighth: {medians}; peak {max(samples):.0f}")
    if whole < len(urls) or max(medians[4:]) > _MOST_GROWTH * max(medians[:4]):
        sys.exit("FAILED")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", action="store_true", help="watch Tiptoe's memory on the first app instead")
    parser.add_argument("--lists", nargs="+", choices=browser_lists.SETS, help="score lazy lists instead")
    parser.add_argument("--pages", type=int, help="200, or 2,000 in a soak")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is reported")
    parser.add_argument("--apps", nargs="+", choices=APPS, default=list(APPS))
    parser.add_argument("--crawlers", nargs="+", choices=CRAWLERS, default=CRAWLERS)
    parser.add_argument("--peers", type=Path, default=REPO / ".venv-browser-peers", help="their environment")
    parser.add_argument("--packages", type=Path, help="a folder for npm's packages")
    arguments = parser.parse_args()
    arguments.pages = arguments.pages or (2000 if arguments.soak else 200)
    packages = arguments.packages or arguments.peers / "apps"
    if arguments.lists:
        for set_name in arguments.lists:
            browser_lists.score(packages.with_name(f"{packages.name}-lists"), set_name)
        return
    with script_apps.served(packages, arguments.pages) as origin:
        (soak if arguments.soak else compare)(origin, arguments)


if __name__ == "__main__":
    main()
