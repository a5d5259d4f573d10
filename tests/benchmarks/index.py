"""How good and how fast chunks and search are: scripts/benchmark index questions|scale|chunking"""

import argparse
import random
import re
import statistics
import subprocess
import time
import tomllib
from pathlib import Path

import orjson

from crawler.content.document import Document
from crawler.formats.render import render
from crawler.index.model_names import DEFAULT_MODEL, NO_MODEL
from crawler.index.searching import search_folder
from crawler.model.options import Options
from tests.benchmarks.measure import CRAWLER, metered, scratch
from tests.benchmarks.nginx import MANUALS, files, serve
from tests.support.processes import REPO, Commands, lines

QUESTIONS = tomllib.loads((REPO / "tests/index/questions.toml").read_text())
UNHURRIED = ("--min-delay-seconds", "0", "--render", "http", "--max-pages", "5000", "--scope", "origin")
SITES = MANUALS | {"django": Path("/usr/share/doc/python-django-doc/html")}


def chunked(manual, work):
    """The folder of a crawl of that manual."""
    if not (work / manual).exists():
        with serve(files(SITES[manual]), 1) as sites, Commands(work) as cli:
            cli.run("crawl", *sites.urls("/index.html"), "-o", manual, "--format", "chunks", *UNHURRIED)
    return work / manual


def questions(work, arguments):
    """The share of questions with a right page among the first three passages."""
    for model in arguments.embed or (NO_MODEL, DEFAULT_MODEL):
        for group in arguments.group or QUESTIONS:
            if not all(SITES[manual].is_dir() for manual in QUESTIONS[group]):
                print(f"{group}: skipped, since its manual is not installed")
                continue
            answered = []
            for manual, labelled in QUESTIONS[group].items():
                for question, right in labelled.items():
                    hits = search_folder(chunked(manual, work), question, limit=3, embed=model).hits
                    pages = [hit.url.split("/", 3)[3].partition("#")[0] for hit in hits]
                    answered.append(not set(right).isdisjoint(pages))
                    if not answered[-1]:
                        print(f"  missed {question!r}: {', '.join(pages)}")
            print(f"{group}, model {model}: {sum(answered)} of {len(answered)}", flush=True)


def write_pages(folder, count, work):
    """Pages of three passages, each a new mix of the manuals' sentences, so words are as common as there.

    Each passage has a link, and a few pages get many of them.
    """
    pages = [page for manual in MANUALS for page in lines(chunked(manual, work) / "pages.jsonl")]
    real = [chunk for page in pages for chunk in page["chunks"]]
    sentences = [each for chunk in real for each in re.findall(r"[A-Z][^.\n\[\]]{30,300}\.", chunk["text"])]
    chance = random.Random(count)
    folder.mkdir()
    with (folder / "pages.jsonl").open("wb") as file:
        for number in range(count):
            url, chunks = f"https://example.com/{number}", []
            for place, like in enumerate(chance.sample(real, 3)):
                link = f"[See also](https://example.com/{int(count * chance.random() ** 3)})."
                text = " ".join([*chance.sample(sentences, 10), link, f"ref{number}x{place}"])
                chunks.append(
                    {"id": f"{number}-{place}", "url": url, "headings": like["headings"], "text": text}
                )
            file.write(orjson.dumps({"url": url, "title": f"Page {number}", "chunks": chunks}) + b"\n")


def peak_memory(command):
    """Run it, and return its most MiB. Mapped files do not count: the system can take them back."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"RssAnon:\s+(\d+)", status))])
            time.sleep(0.02)
    assert process.returncode == 0
    return peak // 1024


def scale(work, arguments):
    asked = [question for group in QUESTIONS.values() for manual in group.values() for question in manual]
    for count in arguments.pages:
        if not (folder := work / f"pages-{count}").exists():
            write_pages(folder, count, work)
        if not (folder / ".index").exists():
            with metered() as cost:
                peak = peak_memory([*CRAWLER, "search", folder, "table", "--embed", NO_MODEL])
            print(f"{count:,} pages: indexed in {cost.cpu:.0f} s of CPU, at a peak of {peak} MiB", flush=True)
        search_folder(folder, "table", embed=NO_MODEL)
        times = {}
        for question in [*asked, "table", "function value", "the"]:
            start = time.perf_counter()
            assert search_folder(folder, question, embed=NO_MODEL).hits
            times[question] = 1000 * (time.perf_counter() - start)
        print(f"{count:,} pages: a search takes {statistics.median(times.values()):.0f} ms. The slowest:")
        for question in sorted(times, key=times.get)[-3:]:
            print(f"  {times[question]:.0f} ms: {question}")


def chunking(work, arguments):
    """CPU time to parse a page, find its links and make its formats. The rest of a crawl would dilute it."""
    choices = [("fit-markdown",), ("chunks",), ("fit-markdown", "chunks")]
    for manual, root in MANUALS.items():
        totals = dict.fromkeys(choices, 0)
        for path in sorted(root.glob("**/*.html"))[::5]:
            html = path.read_text()
            for formats in choices:
                options = Options(formats=formats)
                totals[formats] += min(_cpu_of_page(html, options) for _ in range(arguments.rounds))
        for formats, seconds in totals.items():
            print(f"{manual}, {' and '.join(formats)}: {seconds / totals[choices[0]] - 1:+.0%}", flush=True)


def _cpu_of_page(html, options):
    start = time.process_time()
    document = Document(html, "https://example.com/page")
    _ = document.outlinks, render(document, options)
    return time.process_time() - start


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (questions, scale, chunking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--keep", type=Path, help="a folder in which crawls and indexes last between runs")
    parser.add_argument("--embed", action="append")
    parser.add_argument("--group", action="append", choices=QUESTIONS)
    parser.add_argument("--pages", type=int, nargs="+", default=[25_000, 100_000])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with scratch() as temporary:
        benchmarks[given.benchmark](given.keep.resolve() if given.keep else temporary, given)
