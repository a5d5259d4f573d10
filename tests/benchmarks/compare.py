"""Tiptoe against other crawlers, in pages per CPU second.

nginx serves one of Debian's manuals on several loopback addresses. Each crawler writes every page's
HTML and links as JSON lines (wget2 saves raw files), and all must store the same pages. CPU counts
every process but nginx, start-up included. The crawlers run in turn, and each figure is a median.
None of them has a browser.

Variants: http; https, with gzip; markdown, where Tiptoe and crawlberg write Markdown, links and metadata.
"""

import sys
from functools import partial
from statistics import median
from urllib.parse import urlsplit

import orjson

from tests.benchmarks import nginx
from tests.benchmarks.measure import CRAWLER, PEERS_PYTHON, Crashed, metered, run, scratch
from tests.benchmarks.peers.job import REQUESTS_A_SITE, REQUESTS_AT_ONCE
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.support.processes import RedisServer

VARIANTS = {"http": "HTTP", "https": "HTTPS with gzip", "markdown": "Markdown, links and metadata"}
MANUAL_NAMES = {"postgresql": "PostgreSQL manual", "python": "Python manual"}


def tiptoe(seeds, folder, env, variant, flags=()):
    formats = ("--format=markdown", "--format=links", "--format=metadata") if variant == "markdown" else ()
    pace = (f"--max-concurrent-requests={REQUESTS_AT_ONCE}", f"--max-concurrent-per-domain={REQUESTS_A_SITE}")
    run(*CRAWLER, "crawl", *seeds, "-o", folder, "--min-delay-seconds=0", *pace, *formats, *flags, env=env)


def python_peer(module, seeds, folder, env, variant):
    env = env | {"PEER_MARKDOWN": "1" * (variant == "markdown")}
    run(PEERS_PYTHON, "-m", f"tests.benchmarks.peers.{module}", *seeds, folder=folder, env=env)


def stripped_scrapy(seeds, folder, env, variant):
    python_peer("with_scrapy", seeds, folder, env | {"PEER_STRIPPED": "1"}, variant)


def scrapy_redis(seeds, folder, env, variant):
    with RedisServer() as server:
        python_peer("with_scrapy", seeds, folder, env | {"PEER_REDIS_URL": server.url}, variant)


def wget2(seeds, folder, env, variant):
    trust = [f"--ca-certificate={path}" for path in env.values()]
    threads = min(REQUESTS_AT_ONCE, REQUESTS_A_SITE * len(seeds))
    quiet = ("--quiet", "--no-ocsp", "--no-hsts", "--no-hpkp", "--no-xattr", "--no-cookies")
    # Not --accept, with which it loses pages.
    assets = "--reject=*.css,*.js,*.png,*.svg,*.py,*.xml"
    pages = ("--recursive", "--level=25", assets, "--filter-urls", f"--max-threads={threads}")
    # 8 means that some link was broken. HOME keeps it from the user's own settings.
    run("wget2", *quiet, *pages, *trust, *seeds, folder=folder, env={"HOME": str(folder)}, statuses=(0, 8))


CRAWLERS = {
    "tiptoe": ("Tiptoe", tiptoe),
    "one-worker": ("Tiptoe, 1 worker", partial(tiptoe, flags=["--workers=1"])),
    "scrapy": ("Scrapy, tuned", partial(python_peer, "with_scrapy")),
    "scrapy-stripped": ("Scrapy, stripped", stripped_scrapy),
    "scrapy-redis": ("scrapy-redis", scrapy_redis),
    "crawlee": ("Crawlee", partial(python_peer, "with_crawlee")),
    "crawlberg": ("crawlberg", partial(python_peer, "with_crawlberg")),
    "wget2": ("wget2", wget2),
}
SLOW = ("crawlberg",)


def stored_pages(folder, key):
    """The host and path of each page in an output folder that has content under `key`."""
    if not (folder / "pages.jsonl").exists():
        found = (str(path.relative_to(folder)).partition("/") for path in folder.rglob("*.html"))
        return [(host.partition(":")[0], f"/{path}") for host, _, path in found]
    with (folder / "pages.jsonl").open("rb") as file:
        urls = [urlsplit(record["url"]) for record in map(orjson.loads, file) if record[key]]
    return [(url.hostname, url.path) for url in urls]


def check_pages(name, pages, seeds, paths):
    """Fail unless each of the sites gave each of the paths, once."""
    expected = {(urlsplit(seed).hostname, path) for seed in seeds for path in paths}
    if not pages or sorted(pages) != sorted(expected):
        missing, extra = sorted(expected - set(pages)), sorted(set(pages) - expected)
        sys.exit(
            f"{name} stored {len(pages)} pages of {len(expected)}: lacks {missing[:5]}, adds {extra[:5]}"
        )


def crawl_once(name, seeds, env, variant):
    with scratch() as folder:
        with metered() as cost:
            CRAWLERS[name][1](seeds, folder, env, variant)
        return cost, stored_pages(folder, "markdown" if variant == "markdown" else "html")


def race(sites, variant, site_counts, rounds):
    """Each crawler's cost in each round, and the pages a site."""
    # This crawl sets the pages to expect, and warms the disk cache and the bytecode.
    _, pages = crawl_once("tiptoe", sites.urls("/index.html")[:1], sites.env, variant)
    costs, paths = {name: [] for name in site_counts}, {path for _, path in pages}
    for _ in range(rounds):
        for name in list(costs):
            seeds = sites.urls("/index.html")[: site_counts[name]]
            try:
                cost, pages = crawl_once(name, seeds, sites.env, variant)
            except Crashed:
                if name == "tiptoe":
                    raise
                print(f"\n{CRAWLERS[name][0]} crashed, and is left out of the next table.")
                del costs[name]
                continue
            check_pages(name, pages, seeds, paths)
            costs[name].append(cost)
            progress(f"{name}: {len(pages):,} pages, {cost.cpu:.1f} s of CPU in {cost.wall:.1f} s")
    return costs, len(paths)


def rows(site_counts, costs, pages_a_site):
    rates = {name: [site_counts[name] * pages_a_site / cost.cpu for cost in costs[name]] for name in costs}
    for name in costs:
        count = site_counts[name]
        ratios = [ours / theirs for ours, theirs in zip(rates["tiptoe"], rates[name], strict=True)]
        yield {
            "Crawler": CRAWLERS[name][0],
            "Sites": count,
            "Pages": count * pages_a_site,
            "CPU s": median(cost.cpu for cost in costs[name]),
            "Wall s": median(cost.wall for cost in costs[name]),
            "Pages per CPU second": median(rates[name]),
            "Tiptoe's ratio": median(ratios),
            "Ratio by round": ", ".join(f"{ratio:.2f}" for ratio in ratios),
        }


def main():
    parser = command_line("compare", __doc__)
    add_choices(parser, "--peers", [*list(CRAWLERS)[1:], "none"], ["one-worker", "scrapy", "scrapy-stripped"])
    add_choices(parser, "--manuals", nginx.MANUALS)
    add_choices(parser, "--variants", VARIANTS, ["http"])
    parser.add_argument("--sites", type=int, default=20, help="default: 20")
    parser.add_argument("--slow-sites", type=int, default=4, help=f"for {', '.join(SLOW)}; default: 4")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    report, few = Report(arguments.json), min(arguments.sites, arguments.slow_sites)
    for variant in arguments.variants:
        peers = ["crawlberg"] if variant == "markdown" else [x for x in arguments.peers if x != "none"]
        counts = {name: few if name in SLOW else arguments.sites for name in ("tiptoe", *peers)}
        for manual in arguments.manuals:
            served = nginx.files(nginx.MANUALS[manual])
            with nginx.serve(served, arguments.sites, https=variant == "https") as sites:
                costs, pages_a_site = race(sites, variant, counts, arguments.rounds)
            title = f"{MANUAL_NAMES[manual]}, {VARIANTS[variant]}"
            report.table(title, list(rows(counts, costs, pages_a_site)))


if __name__ == "__main__":
    main()
