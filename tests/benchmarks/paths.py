"""What every command and format costs through the command line, the library and the API.

CPU counts every process but the site's nginx and the PostgreSQL that `sync` writes to. The parts are:

  start      from a cold start
  recrawl    an unchanged recrawl against a fresh crawl, on the manuals and on real pages
  pages      each job on --size saved pages of the real web, and on ten times as many
  documents  a crawl of a folder's PDF, Office and EPUB files, once each and ten times each
  browser    screenshots of a quarter of --size pages of the PostgreSQL manual, and of ten times as many

The real pages are the half that nothing is tuned on. `search` and `sync` use no embedding model.
"""

import contextlib
import gzip
import itertools
import sys
from fnmatch import fnmatch
from operator import methodcaller
from pathlib import Path
from statistics import median
from unittest.mock import patch

from crawler.model.formats import FORMATS
from crawler.urls.documents import DOCUMENT_EXTENSIONS
from tests.benchmarks import nginx, real_sites
from tests.benchmarks.interfaces import INTERFACES, measured
from tests.benchmarks.measure import CRAWLER, ENV, metered, run, scratch
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.index.servers import NotInstalled, postgres
from tests.support.processes import SUITES

PARTS = ("start", "recrawl", "pages", "documents", "browser")
_MANUAL_COPIES = {"postgresql": 10, "python": 6}
_REAL_HOSTS = 200
_NO_VALIDATORS = 'etag off; if_modified_since off; add_header Last-Modified "";'
_ANSWERS = {
    "304": "",
    "the same bytes": _NO_VALIDATORS,
    "other bytes": _NO_VALIDATORS + "sub_filter '</body>' '<!-- $request_id --></body>';",
}
"""What a site answers for an unchanged page, with the directives that make nginx do so."""
_RECRAWLS = {
    "postgresql": [("304", "html"), ("the same bytes", "html")],
    "python": [("304", "html"), ("the same bytes", "html"), ("other bytes", "html")],
    "real": [("304", "html"), ("the same bytes", "html"), ("304", "fit-markdown")],
}
_LARGEST_DOCUMENT = 400_000
_FORMATS = [name for name in FORMATS if name != "screenshot"]
JOBS = {
    **{f"crawl, {name}": ("crawl", name) for name in _FORMATS},
    "scrape a tenth": ("scrape",),
    "map": ("map",),
    "stats": ("stats",),
    "stats --broken": ("broken_links",),
    "why": ("why",),
    "export, Markdown": ("export",),
    "export, llms.txt": ("export_llms_txt",),
    "search, first": ("search",),
    "search, again": ("search",),
    "sync, first": ("sync",),
    "sync, again": ("sync",),
    "refresh": ("refresh",),
}
"""Each job's method and its arguments. They run in this order on one folder."""


def cold_start_rows(runs=5):
    with nginx.serve(nginx.files(nginx.MANUALS["postgresql"]), 1) as sites:
        page = (*sites.urls("/index.html"), "--min-delay-seconds=0")
        commands = {
            "--help": ["--help"],
            "scrape, one page": ["scrape", *page],
            "crawl, one page": ["crawl", *page, "--max-pages=1"],
        }
        for name, arguments in commands.items():
            costs = [measured(*CRAWLER, *arguments)[0] for _ in range(runs)]
            yield {
                "Command": name,
                "CPU s": median(cost.cpu for cost in costs),
                "Wall s": median(cost.wall for cost in costs),
            }


def _cpu_of(*arguments):
    with metered() as cost:
        run(*CRAWLER, *arguments)
    return cost.cpu


def _recrawl_round(seeds, options):
    """The number of pages, and the CPU of a fresh crawl, of `--since` and of `refresh`."""
    with scratch() as folder:
        first, second = folder / "first", folder / "second"
        (folder / "seeds.txt").write_text("\n".join(seeds))
        fresh = _cpu_of("crawl", "--seeds-file", folder / "seeds.txt", "-o", first, *options)
        since = _cpu_of("crawl", "--since", first, "-o", second)
        refresh = _cpu_of("refresh", second)  # which, like last night's folder, is not in the page cache
        if (second / "changes.jsonl").stat().st_size:
            sys.exit("a recrawl of an unchanged site found changes")
        return len((first / "link_graph.jsonl").read_bytes().splitlines()), fresh, since, refresh


def _recrawl_row(site, seeds, options, *, answer, stored, rounds):
    options = [*options, "--min-delay-seconds=0", f"--format={stored}"]
    results = [_recrawl_round(seeds, options) for _ in range(rounds)]
    row = {
        "Site": site,
        "It answers with": answer,
        "Stored": stored,
        "Pages": results[0][0],
        "Fresh, CPU s": median(fresh for _, fresh, _, _ in results),
        "`--since`": f"{median(since / fresh for _, fresh, since, _ in results):.0%}",
        "`refresh`": f"{median(refresh / fresh for _, fresh, _, refresh in results):.0%}",
    }
    progress(str(row))
    return row


def recrawl_rows(arguments):
    with scratch() as root:
        for site in arguments.sites:
            if site == "real":
                robots = real_sites.RobotsFiles(arguments.robots)
                places = real_sites.lay_out(root, _real_pages(arguments), robots, _REAL_HOSTS)
                directives = f'root "{root}/$server_addr"; location /pages/ {{ gzip_static always; }}'
                hosts, options = _REAL_HOSTS, ["--max-depth=0", "--render=http"]
            else:
                directives, hosts, options = nginx.files(nginx.MANUALS[site]), _MANUAL_COPIES[site], []
                places = [(host, "/index.html") for host in range(hosts)]
            for answer, stored in _RECRAWLS[site]:
                with nginx.serve(directives + _ANSWERS[answer], hosts) as sites:
                    seeds = [sites.origins[host] + path for host, path in places]
                    yield _recrawl_row(
                        site,
                        seeds,
                        options,
                        answer=answer,
                        stored=stored,
                        rounds=arguments.rounds,
                    )


def _real_pages(arguments):
    return real_sites.pages(arguments.pages, ["report"])


def _page_files(arguments):
    """The names and bodies of the usual number of pages, and of ten times as many."""
    bodies = list(itertools.islice(_real_pages(arguments), 10 * arguments.size))
    if len(bodies) < 10 * arguments.size:
        sys.exit(f"--size may be at most {len(bodies) // 10} with these pages")
    files = [(f"page-{number}.html", body) for number, body in enumerate(bodies)]
    return files[::10], files


def _manual_files(count):
    """The same for pages that a browser may be shown, since they load nothing from another site."""
    paths = sorted(nginx.MANUALS["postgresql"].glob("sql-*.html"))[: 10 * count]
    files = [(f"page-{number}.html", path.read_bytes()) for number, path in enumerate(paths)]
    return files[::10], files


def _document_files(folder):
    """The names and bodies of the folder's documents, gzipped or not, and of ten copies of each."""
    found = []
    for path in sorted(folder.rglob("*")):
        name = path.name.removesuffix(".gz")
        is_document = name.rpartition(".")[2] in DOCUMENT_EXTENSIONS and path.is_file()
        if is_document and path.stat().st_size <= _LARGEST_DOCUMENT:
            found.append(
                (name, path.read_bytes() if name == path.name else gzip.decompress(path.read_bytes()))
            )
    if not found:
        sys.exit(f"{folder} has no documents: name another with --documents")
    files = [(f"{number}-{name}", body) for number, (name, body) in enumerate(10 * found)]
    return files[: len(found)], files


@contextlib.contextmanager
def _one_site(files):
    """Serves the files gzipped, under an index. Gives its URL and theirs."""
    with scratch() as root:
        index = "\n".join(f'<a href="{name}">{name}</a>' for name, _ in files).encode()
        for name, body in [*files, ("index.html", index)]:
            (root / f"{name}.gz").write_bytes(gzip.compress(body, 1))
        with nginx.serve(f'root "{root}"; gzip_static always;', 1) as sites:
            yield sites.urls("/index.html")[0], [sites.urls(f"/{name}")[0] for name, _ in files]


def _usages(files, jobs, interfaces, new_index):
    """The usage of each job through each interface that has it."""
    found = {}
    with _one_site(files) as (index, urls), scratch() as folder:
        for through in interfaces:
            interface = INTERFACES[through](index, urls, folder / through, new_index)
            with contextlib.closing(interface):
                for job, (method, *arguments) in jobs.items():
                    if hasattr(interface, method) and (usage := methodcaller(method, *arguments)(interface)):
                        progress(
                            f"{job}, {through}, {len(urls)} URLs: {usage.cpu:.2f} s, {usage.megabytes:.0f} MB"
                        )
                        found[job, through] = usage
    return found


def job_rows(sizes, jobs, interfaces):
    """Each cell has the usual size and then ten times it."""
    with contextlib.ExitStack() as stack:
        new_index = None
        if ("sync",) in jobs.values():
            try:
                new_index = stack.enter_context(postgres()).new_index
            except NotInstalled as error:
                progress(f"Leaving out `sync`: {error}")
                jobs = {job: call for job, call in jobs.items() if call != ("sync",)}
        usual, large = (_usages(files, jobs, interfaces, new_index) for files in sizes)
    for job in jobs:
        row = {"Job": job}
        for title, field, digits in (("CPU s", "cpu", 2), ("MB", "megabytes", 0)):
            for through in interfaces:
                usages = [each[job, through] for each in (usual, large) if (job, through) in each]
                row[f"{title}, {through}"] = " → ".join(
                    f"{getattr(each, field):.{digits}f}" for each in usages
                )
        yield row


def main():
    parser = command_line("paths", __doc__)
    add_choices(parser, "--on", PARTS)
    add_choices(parser, "--through", INTERFACES)
    add_choices(parser, "--sites", [*nginx.MANUALS, "real"])
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="jobs, such as 'search*'")
    parser.add_argument("--size", type=int, default=40, help="the usual number of pages; default: 40")
    parser.add_argument("--rounds", type=int, default=1, help="of each recrawl; default: 1")
    parser.add_argument("--pages", type=Path, default=SUITES / "wcxb", help="as for `real`")
    parser.add_argument("--robots", type=Path, default=SUITES / "robots/cases.jsonl", help="as for `real`")
    parser.add_argument(
        "--documents", type=Path, default=Path("/usr/share/doc"), help="default: /usr/share/doc"
    )
    arguments = parser.parse_args()
    jobs = {job: call for job, call in JOBS.items() if any(fnmatch(job, each) for each in arguments.only)}
    if not jobs:
        parser.error("--only matches no job")
    report = Report(arguments.json)
    if "start" in arguments.on:
        report.table("From a cold start, median of 5", list(cold_start_rows()))
    if "recrawl" in arguments.on:
        report.table("An unchanged recrawl, as a share of a fresh crawl's CPU", list(recrawl_rows(arguments)))
    if "pages" in arguments.on:
        rows = list(job_rows(_page_files(arguments), jobs, arguments.through))
        report.table(f"{arguments.size} real pages → {10 * arguments.size}", rows)
    if "documents" in arguments.on:
        usual, large = sizes = _document_files(arguments.documents)
        jobs = {"crawl, markdown": ("crawl", "markdown")}
        report.table(f"{len(usual)} documents → {len(large)}", list(job_rows(sizes, jobs, arguments.through)))
    if "browser" in arguments.on:
        usual, large = sizes = _manual_files(arguments.size // 4)
        jobs = {"crawl, screenshot": ("crawl", "screenshot")}
        with patch.dict(ENV, CRAWLER_CHROMIUM=""):  # the other parts hide the browser
            rows = list(job_rows(sizes, jobs, arguments.through))
        report.table(f"{len(usual)} pages → {len(large)}", rows)


if __name__ == "__main__":
    main()
