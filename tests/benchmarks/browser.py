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

import psutil

from crawler.browser.programs import find_program
from tests.benchmarks import script_apps
from tests.benchmarks.measure import CRAWLER, metered, run, scratch
from tests.benchmarks.script_apps import APPS, last_words
from tests.support.processes import REPO, Commands, lines

CRAWLERS = ("tiptoe", "crawlee", "crawl4ai")
_FLAGS = ("--max-depth=0", "--min-delay-seconds=0", "--max-concurrent-per-domain=4", "--workers=1")
_MOST_GROWTH = 1.1


def _write_urls(folder, origin, app, pages):
    urls = [origin + APPS[app].path.format(number) for number in range(pages)]
    (folder / "urls.txt").write_text("\n".join(urls))
    return urls


def _count_whole(folder, urls):
    stored = {page["url"]: page["html"] for page in lines(folder / "out/pages.jsonl")}
    return sum(last_words(number) in stored.get(url, "") for number, url in enumerate(urls))


def _tiptoe(folder):
    return (*CRAWLER, "crawl", "--seeds-file", folder / "urls.txt", *_FLAGS, "-o", folder / "out")


def compare(origin, arguments):
    print("| App | Crawler | Whole pages | ms of CPU a page | Pages per CPU second | Wall seconds |")
    print("|---|---|---|---|---|---|")
    for app in arguments.apps:
        for name in arguments.crawlers:
            with scratch() as folder:
                urls = _write_urls(folder, origin, app, arguments.pages)
                peer = (arguments.peers / "bin/python", "-m", "tests.benchmarks.peers.in_browsers", name)
                command = _tiptoe(folder) if name == "tiptoe" else (*peer, APPS[app].selector)
                with metered() as cost:
                    run(*command, folder=folder, env={"CRAWLER_CHROMIUM": find_program()})
                whole, each = _count_whole(folder, urls), cost.cpu / len(urls)
            figures = f"{whole} of {len(urls)} | {1000 * each:.0f} | {1 / each:.1f} | {cost.wall:.1f}"
            print(f"| {app} | {name} | {figures} |", flush=True)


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
    parser.add_argument("--pages", type=int, help="200, or 2,000 in a soak")
    parser.add_argument("--apps", nargs="+", choices=APPS, default=list(APPS))
    parser.add_argument("--crawlers", nargs="+", choices=CRAWLERS, default=CRAWLERS)
    parser.add_argument("--peers", type=Path, default=REPO / ".venv-browser-peers", help="their environment")
    parser.add_argument("--packages", type=Path, help="a folder for npm's packages")
    arguments = parser.parse_args()
    arguments.pages = arguments.pages or (2000 if arguments.soak else 200)
    with script_apps.served(arguments.packages or arguments.peers / "apps", arguments.pages) as origin:
        (soak if arguments.soak else compare)(origin, arguments)


if __name__ == "__main__":
    main()
