"""Tiptoe against other crawlers on saved pages of the real web, in pages per CPU second.

nginx serves each page once, gzipped, from hundreds of loopback addresses, each with its own robots.txt.
The pages are the seeds, and their links are recorded but not followed. Only Tiptoe reads robots.txt.
CPU counts every process but nginx, start-up included. The crawlers run in turn, and each figure is a median.

Jobs: html, each page's HTML and links; main, its main content as Markdown.
"""

import sys
from functools import partial
from pathlib import Path
from statistics import median

import orjson

from tests.benchmarks import real_sites
from tests.benchmarks.measure import CRAWLER, PEERS_PYTHON, Crashed, metered, run, scratch
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.support.processes import REPO

JOBS = {"html": "HTML and links", "main": "Main content"}
_LEAST_STORED = 0.95
"""A few of the pages are bot checks or empty, and crawlers differ over those."""


def tiptoe(folder, env, job):
    options = ["--max-depth=0", "--min-delay-seconds=0", "--render=http"]
    if job == "main":
        options.append("--format=fit-markdown")
    run(*CRAWLER, "crawl", "--seeds-file", folder / "seeds.txt", "-o", folder / "out", *options, env=env)


def peer(module, folder, env, job, python=PEERS_PYTHON, **switches):
    env = env | {"PEER_SEEDS_ONLY": "1", "PEER_MARKDOWN": "1" * (job == "main")} | switches
    (folder / "out").mkdir()
    seeds = (folder / "seeds.txt").read_text().split()
    run(python, "-m", f"tests.benchmarks.peers.{module}", *seeds, folder=folder / "out", env=env)


CRAWLERS = {
    "tiptoe": ("Tiptoe", tiptoe),
    "scrapy": ("Scrapy, tuned", partial(peer, "with_scrapy")),
    "scrapy-stripped": ("Scrapy, stripped", partial(peer, "with_scrapy", PEER_STRIPPED="1")),
    "crawlee": ("Crawlee", partial(peer, "with_crawlee")),
    "crawl4ai": ("Crawl4AI", partial(peer, "with_crawl4ai", python=REPO / ".venv-browser-peers/bin/python")),
    "crawlberg": ("crawlberg", partial(peer, "with_crawlberg")),
}


def stored_count(folder):
    with (folder / "out/pages.jsonl").open("rb") as file:
        records = map(orjson.loads, file)
        return len(
            {each["url"] for each in records if any(map(each.get, ("html", "markdown", "fit_markdown")))}
        )


def crawl_once(name, seeds, env, job):
    with scratch() as folder:
        (folder / "seeds.txt").write_text("\n".join(seeds))
        with metered() as cost:
            CRAWLERS[name][1](folder, env, job)
        count = stored_count(folder)
    progress(f"{name}: {count:,} of {len(seeds):,} pages, {cost.cpu:.2f} s of CPU in {cost.wall:.1f} s")
    return cost, count


def race(names, seeds, env, job, rounds):
    """Each crawler's cost and count of pages, round by round. One that fails is left out."""
    crawl_once("tiptoe", seeds[:20], env, job)  # warms the bytecode
    results = {name: [] for name in names}
    for _ in range(rounds):
        for name in list(results):
            try:
                results[name].append(crawl_once(name, seeds, env, job))
            except Crashed:
                if name == "tiptoe":
                    raise
                print(f"\n{CRAWLERS[name][0]} crashed, and is left out of the next table.")
                del results[name]
    if results["tiptoe"][0][1] < _LEAST_STORED * len(seeds):
        sys.exit(f"Tiptoe stored {results['tiptoe'][0][1]} pages of {len(seeds)}")
    return results


def rows(results, served):
    """The rate is of the pages served, so a crawler that drops some is not charged for that."""
    for name, rounds in results.items():
        costs = [cost for cost, _ in rounds]
        ratios = [theirs.cpu / ours.cpu for theirs, (ours, _) in zip(costs, results["tiptoe"], strict=True)]
        yield {
            "Crawler": CRAWLERS[name][0],
            "Pages stored": min(count for _, count in rounds),
            "CPU s": median(cost.cpu for cost in costs),
            "Wall s": median(cost.wall for cost in costs),
            "Pages per CPU second": median(served / cost.cpu for cost in costs),
            "Tiptoe's ratio": median(ratios),
            "Ratio by round": ", ".join(f"{ratio:.2f}" for ratio in ratios),
        }


def main():
    parser = command_line("real", __doc__)
    parser.add_argument(
        "pages", type=Path, help="a folder of *.jsonl.zst files, with `url` and `html` a line"
    )
    parser.add_argument("robots", type=Path, help="a JSON-lines file, with `robots` in base64 a line")
    add_choices(parser, "--halves", real_sites.HALVES, ["report"])
    add_choices(parser, "--peers", [*list(CRAWLERS)[1:], "none"], ["scrapy"])
    add_choices(parser, "--jobs", JOBS)
    add_choices(parser, "--schemes", ["http", "https"])
    parser.add_argument("--hosts", type=int, default=200, help="default: 200")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    report, names = Report(arguments.json), ["tiptoe", *(name for name in arguments.peers if name != "none")]
    bodies, robots = (
        real_sites.pages(arguments.pages, arguments.halves),
        real_sites.RobotsFiles(arguments.robots),
    )
    with real_sites.served(bodies, robots, arguments.hosts, arguments.schemes) as served:
        for job in arguments.jobs:
            for scheme, (seeds, env) in served.items():
                results = race(names, seeds, env, job, arguments.rounds)
                title = f"{JOBS[job]}, {len(seeds):,} pages over {scheme.upper()}"
                report.table(title, list(rows(results, len(seeds))))


if __name__ == "__main__":
    main()
