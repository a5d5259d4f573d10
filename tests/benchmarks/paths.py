"""CPU and wall time of every command and format, through the command line and the library.

Each row is one fresh process and all that it starts, so start-up is included. The usual size is one
site: a manual, or the real pages under an index. --ten-times serves ten.
"""

import gzip
import json
import shutil
import sys
from fnmatch import fnmatch
from functools import cached_property, partial
from statistics import median

from crawler.config import flag
from crawler.model.formats import FORMATS
from tests.benchmarks import nginx
from tests.benchmarks.measure import CRAWLER, disk_bytes, metered, run, scratch
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.support.processes import SUITES, RedisServer, lines

REAL_PAGES = SUITES / "pages/html"
SCRAPES_A_SITE = 10
_LIBRARY = (sys.executable, "-m", "tests.benchmarks.library")


def timed(*command, statuses=(0,)):
    with metered() as cost:
        output = run(*command, statuses=statuses)
    return cost, output


def flags(options):
    return [f"{flag(name)}={value}" for name, value in options.items()]


class Paths:
    """The paths over one set of sites. Each returns its cost and how many pages or URLs it handled."""

    def __init__(self, sites, folder, fetching, following):
        self._seeds, self._folder, self._out = sites.urls("/index.html"), folder, folder / "out"
        self._fetching = {"min_delay_seconds": 0, **fetching}
        self._crawling = self._fetching | following

    def by_name(self):
        formats = [name for name, each in FORMATS.items() if not each.turned_on_by]
        return {
            **{f"crawl --format {name}": partial(self.crawl, "--format", name) for name in formats},
            "crawl --no-store": partial(self.crawl, "--no-store"),
            "crawl --compress": partial(self.crawl, "--compress"),
            "crawl --cache, cold": lambda: self.crawl("--cache", self._folder / "cold"),
            "crawl --cache, warm": self.warm_cache,
            "crawl --since": lambda: self.crawl("--since", self._earlier),
            "crawl, already finished": lambda: self.crawl(out=self._earlier),
            "scrape": self.scrape,
            "map": self.map,
            "stats": lambda: self.read("stats", self._earlier),
            "stats --broken": lambda: self.read("stats", self._earlier, "--broken", statuses=(0, 1)),
            "why, stored": lambda: self.read("why", self._urls[-1], "-o", self._earlier),
            "why, never seen": lambda: self.read("why", self._seeds[0] + "x", "-o", self._earlier),
            "export": lambda: self.read("export", self._earlier, "--markdown", self._out),
            "status": lambda: self.read("status", "-o", self._earlier),
            "enqueue": self.enqueue,
            **{f"library crawl {name}": partial(self.library_crawl, name) for name in formats},
            "library Engine": lambda: self.library("engine", self._seeds, output_dir=str(self._out)),
            "library scrape": lambda: self.library("scrape", self._scraped),
            "library map_site": lambda: self.library("map_site", self._seeds[:1]),
        }

    def rows(self, patterns):
        for name, path in self.by_name().items():
            if any(fnmatch(name, pattern) for pattern in patterns):
                cost, count = path()
                if not count:
                    sys.exit(f"{name} gave no page")
                progress(f"{name}: {cost.cpu:.1f} s of CPU")
                yield {
                    "Path": name,
                    "Pages": count,
                    "CPU s": cost.cpu,
                    "Wall s": cost.wall,
                    "CPU ms a page": cost.cpu * 1000 / count,
                    "MB written": disk_bytes(self._out) / 1e6,
                }
                shutil.rmtree(self._out, ignore_errors=True)

    @cached_property
    def _earlier(self):
        self.crawl(out=self._folder / "earlier")
        return self._folder / "earlier"

    @cached_property
    def _urls(self):
        return [page["url"] for page in lines(self._earlier / "link_graph.jsonl")]

    @property
    def _scraped(self):
        count = SCRAPES_A_SITE * len(self._seeds)
        return sorted(self._urls)[:: len(self._urls) // count][:count]

    def crawl(self, *arguments, out=None):
        out = out or self._out
        cost, _ = timed(*CRAWLER, "crawl", *self._seeds, "-o", out, *flags(self._crawling), *arguments)
        return cost, json.loads(run(*CRAWLER, "stats", out, "--json"))["pages"]

    def warm_cache(self):
        self.crawl("--cache", self._folder / "warm", out=self._folder / "filling")
        return self.crawl("--cache", self._folder / "warm")

    def read(self, *arguments, statuses=(0,)):
        return timed(*CRAWLER, *arguments, statuses=statuses)[0], len(self._urls)

    def scrape(self):
        urls = self._scraped
        return timed(*CRAWLER, "scrape", *urls, *flags(self._fetching))[0], len(urls)

    def map(self):
        """It takes one site, so its size is always the usual one."""
        cost, output = timed(*CRAWLER, "map", self._seeds[0], *flags(self._crawling))
        return cost, len(output.splitlines())

    def enqueue(self):
        seeds = self._folder / "seeds.txt"
        seeds.write_text("\n".join(self._urls))
        with metered() as cost, RedisServer() as server:
            run(*CRAWLER, "enqueue", "--seeds-file", seeds, "--redis", server.url)
            count = server.client.zcard("crawler:default:frontier")
        return cost, count

    def library(self, call, urls, **options):
        options |= self._fetching if call == "scrape" else self._crawling
        cost, output = timed(*_LIBRARY, call, json.dumps(options), *urls)
        return cost, int(output)

    def library_crawl(self, name):
        on_disk = {"output_dir": str(self._out)} if name == "warc" else {}
        return self.library("crawl", self._seeds, formats=[name], **on_disk)


def unpack_real_pages(folder):
    folder.mkdir()
    for path in REAL_PAGES.glob("*.html.gz"):
        (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    links = [f'<a href="{path.name}">{path.stem}</a>' for path in sorted(folder.iterdir())]
    (folder / "index.html").write_text("\n".join(links))
    return folder


def corpus_rows(corpus, site_count, patterns):
    with scratch() as folder:
        root, fetching, following = nginx.MANUALS.get(corpus), {}, {}
        if corpus == "real":  # their scripts are other people's, and their relative links lead nowhere
            root, fetching, following = (
                unpack_real_pages(folder / "site"),
                {"render": "http"},
                {"max_depth": 1},
            )
        with nginx.serve(nginx.files(root), site_count) as sites:
            return list(Paths(sites, folder, fetching, following).rows(patterns))


def cold_start_rows(runs=5):
    with nginx.serve(nginx.files(nginx.MANUALS["postgresql"]), 1) as sites:
        page = (*sites.urls("/index.html"), "--min-delay-seconds=0")
        commands = {
            "--help": ["--help"],
            "scrape, one page": ["scrape", *page],
            "crawl, one page": ["crawl", *page, "--max-pages=1"],
        }
        for name, arguments in commands.items():
            costs = []
            for _ in range(runs):
                with scratch() as folder, metered() as cost:
                    run(*CRAWLER, *arguments, folder=folder)
                costs.append(cost)
            yield {
                "Command": name,
                "CPU s": median(cost.cpu for cost in costs),
                "Wall s": median(cost.wall for cost in costs),
            }


def main():
    parser = command_line("paths", __doc__)
    add_choices(parser, "--on", ["start", *nginx.MANUALS, "real"])
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="rows, such as 'stats*'")
    parser.add_argument("--ten-times", action="store_true")
    arguments = parser.parse_args()
    report, site_count = Report(arguments.json), 10 if arguments.ten_times else 1
    for corpus in arguments.on:
        if corpus == "start":
            report.table("From a cold start, median of 5", list(cold_start_rows()))
        elif corpus == "real" and not REAL_PAGES.is_dir():
            progress(f"Skipping the real pages: {REAL_PAGES} is absent.")
        elif rows := corpus_rows(corpus, site_count, arguments.only):
            report.table(f"Paths: {corpus} × {site_count}", rows)
        else:
            parser.error("--only matches no row")


if __name__ == "__main__":
    main()
