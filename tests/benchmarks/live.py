"""Pages wanted, pages stored and requests made on live applications, beside Scrapy and wget.

    scripts/benchmark live [NAME ...] [--crawlers tiptoe scrapy wget] [--peers-python PATH]

It prints the rows of the table in docs/choosing.md.
Each crawler gets a new copy of the application, no delay, and a bounded run.
"""

import argparse
import contextlib
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import applications, kept_aside, private_applications
from tests.support.processes import REPO, lines
from tests.support.site import Site

PUBLIC = applications.APPLICATIONS | kept_aside.APPLICATIONS
_SPIDER = Path(__file__).parent / "peers/with_crawl_spider.py"
_WGET_PAGE = re.compile(r"^--[\d :-]+--  (\S+)\n(?:(?!--).*\n)*?Length: .*\[text/html\]", re.MULTILINE)


def bounded(command, application, folder, seconds):
    """Run a crawler until it ends or passes a bound. Returns what it printed, and whether it ended."""
    site, most_requests = application.site, max(application.most_requests, 5 * len(application.wanted) + 20)
    until = time.monotonic() + seconds
    with (
        (folder / "printed").open("w") as printed,
        subprocess.Popen(command, stdout=printed, stderr=printed) as process,
    ):
        while process.poll() is None and len(site.hits) < most_requests and time.monotonic() < until:
            time.sleep(0.02)
        has_ended = process.poll() is not None
        process.send_signal(signal.SIGTERM if "crawler" in command else signal.SIGKILL)  # ours has children
    return (folder / "printed").read_text(errors="replace"), has_ended


def login_flags(private):
    fields = [f"--login-field={name}={value}" for name, value in private.login_fields.items()]
    return [f"--login-url={private.login_url}", *fields]


def tiptoe(application, private, folder, arguments):
    command = [sys.executable, "-m", "crawler", "crawl", application.seed, "-o", folder / "out"]
    command += ["--min-delay-seconds=0", *(login_flags(private) if private else [])]
    command += ["--ignore-page-robots"] if application.is_nofollow else []
    _, has_ended = bounded(command, application, folder, arguments.seconds)
    return [page["final_url"] for page in lines(folder / "out/link_graph.jsonl")], has_ended


def scrapy(application, private, folder, arguments):
    job = {"seed": application.seed, "most_requests": 10 * application.most_requests}
    job |= {"seconds": 2 * arguments.seconds}
    job |= {"login_url": private and private.login_url, "login_fields": private and private.login_fields}
    command = [arguments.peers_python, _SPIDER, json.dumps(job)]
    printed, has_ended = bounded(command, application, folder, arguments.seconds)
    return re.findall(r"^http\S+$", printed, re.MULTILINE), has_ended


def wget(application, private, folder, arguments):
    """It cannot fill in a form, so behind a login it gets the cookies of one that Tiptoe has made."""
    command, site = ["wget", "-r", "--no-proxy", "-P", folder / "out", application.seed], application.site
    if private:
        scrape = [sys.executable, "-m", "crawler", "scrape", application.seed, *login_flags(private)]
        subprocess.run(scrape, check=True, capture_output=True)
        pairs = [pair.strip().split("=", 1) for pair in site.hits[-1].headers["cookie"].split(";")]
        jar = folder / "cookies.txt"
        jar.write_text("".join(f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\t{value}\n" for name, value in pairs))
        command += ["--load-cookies", jar]
        site.hits.clear()
    command += ["-e", "robots=off"] if application.is_nofollow else []
    printed, has_ended = bounded(command, application, folder, arguments.seconds)
    return _WGET_PAGE.findall(printed), has_ended


@contextlib.contextmanager
def serve(name):
    """The application, and its login if it has one."""
    if name in PUBLIC:
        with applications.serve(name, PUBLIC) as application:
            yield application, None
        return
    start = private_applications.APPLICATIONS[name]
    with tempfile.TemporaryDirectory() as folder, Site() as site, start(site, Path(folder)) as private:
        yield private.application, private


def cell(crawler, name, arguments):
    with serve(name) as (application, private), tempfile.TemporaryDirectory() as folder:
        before = private and private.content()
        urls, has_ended = crawler(application, private, Path(folder), arguments)
        wanted, missing, hits = len(application.wanted), application.missing(urls), application.site.hits
        remarks = [] if has_ended else ["cut off"]
        if any("logout" in hit.path for hit in hits):
            remarks.append("logged out")
        if private and private.content() != before:
            remarks.append("changed the site")
        if arguments.verbose:
            print(*(f"{hit.status} {hit.method} {hit.path}" for hit in hits), *urls, missing, sep="\n")
        figures = f"{wanted - len(missing)} / {len(urls):,} / {len(hits):,}"
        return wanted, ", ".join([figures, *remarks])


def main():
    crawlers = {each.__name__: each for each in (tiptoe, scrapy, wget)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[*PUBLIC, *private_applications.APPLICATIONS])
    parser.add_argument("--crawlers", nargs="+", choices=crawlers, default=list(crawlers))
    parser.add_argument("--peers-python", default=REPO / ".venv-peers/bin/python", help="one that has Scrapy")
    parser.add_argument("--seconds", type=float, default=180, help="after which a crawler is cut off")
    parser.add_argument("--verbose", action="store_true", help="list the requests and the pages")
    arguments = parser.parse_args()
    if unknown := set(arguments.names).difference(PUBLIC, private_applications.APPLICATIONS):
        parser.error(f"no such application: {min(unknown)}")
    print("| Application | Wanted |", " | ".join(arguments.crawlers), "|")
    for name in arguments.names:
        cells = [cell(crawlers[each], name, arguments) for each in arguments.crawlers]
        print(f"| {name} | {cells[0][0]} |", " | ".join(text for _, text in cells), "|", flush=True)


if __name__ == "__main__":
    main()
