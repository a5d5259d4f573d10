"""Live applications on loopback, with some content and the list of pages that a person would want.

    python -m tests.benchmarks.applications [NAME ...]     crawl each with no options, and compare
    python -m tests.benchmarks.applications --serve NAME   serve one until interrupted

`scripts/benchmark live` installs what they need, and these commands need its .venv-applications/bin on the
PATH. `serve(NAME)` puts a `Site` in front of one, so that its requests are counted for any crawler.
"""

import argparse
import asyncio
import contextlib
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.support.crawling import path_and_query
from tests.support.processes import lines
from tests.support.site import Reply, Site

TOPICS = ["anemones", "barnacles", "crabs", "dulse", "eelgrass", "flounder", "gulls", "herons"]
_HOP_BY_HOP = ("connection", "content-length", "transfer-encoding", "keep-alive", "status")


@dataclass
class Application:
    site: Site
    seed: str
    wanted: dict[str, str]
    """Each wanted page's name, and an expression for the paths and queries that show it."""
    most_requests: int = 300
    """Where a crawler is cut off, unless the aim is higher."""
    is_nofollow: bool = False
    """Its pages say so, and crawlers are told to ignore that."""

    def missing(self, urls):
        stored = [unquote(path_and_query(url)) for url in urls]
        return [name for name, form in self.wanted.items() if not any(re.fullmatch(form, s) for s in stored)]


def _prose(topic):
    return (
        f"On {topic}: where {topic} live between the tides, what {topic} need, and when to look for {topic}."
    )


def _run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def _reply(head_lines, body, status):
    pairs = [(name, value.strip()) for name, _, value in (line.partition(":") for line in head_lines)]
    return Reply(body, status, [pair for pair in pairs if pair[0].lower() not in _HOP_BY_HOP], None)


@contextlib.contextmanager
def _server(site, command, **options):
    """Run `command(port)`, and have `site` pass its requests on to it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    async def forward(hit):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        headers = {name: value for name, value in hit.headers.items() if name != "connection"}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"{hit.method} {hit.path} HTTP/1.0\r\n{head}\r\n".encode("latin-1"))
        writer.write(await hit.reader.readexactly(int(headers.get("content-length", 0))))
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        first, *head_lines = head.decode("latin-1").split("\r\n")
        is_chunked = any(line.lower().startswith("transfer-encoding") for line in head_lines)
        return _reply(head_lines, _unchunked(body) if is_chunked else body, int(first.split()[1]))

    site.fallback = forward
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(port), **quiet, **options) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def _unchunked(body):
    whole = b""
    while size := int(body[: body.index(b"\r\n")], 16):
        start = body.index(b"\r\n") + 2
        whole, body = whole + body[start : start + size], body[start + size + 2 :]
    return whole


def _php(root, *settings):
    return lambda port: [
        "php",
        "-d",
        "opcache.enable_cli=1",
        *settings,
        "-S",
        f"127.0.0.1:{port}",
        "-t",
        root,
    ]


@contextlib.contextmanager
def dokuwiki(site, folder):
    """As Debian ships it, with its four pages."""
    shutil.copytree("/usr/share/dokuwiki", folder / "wiki", ignore_dangling_symlinks=True)
    shutil.copytree("/var/lib/dokuwiki/data", folder / "data")
    shutil.copytree("/etc/dokuwiki", folder / "conf", ignore_dangling_symlinks=True)
    (folder / "wiki/inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{folder}/conf/');")
    settings = f"$conf['savedir'] = '{folder}/data'; $conf['useacl'] = 0; $conf['updatecheck'] = 0;"
    (folder / "conf/local.php").write_text(
        f"<?php {settings} $conf['dnslookups'] = 0; $conf['indexdelay'] = 0;"
    )
    for feed_page in (folder / "data/pages").rglob("*.txt"):  # it would fetch the feeds that a page embeds
        feed_page.write_text(re.sub(r"\{\{rss>.*?\}\}", "", feed_page.read_text()))
    pages = folder / "data/pages"
    names = [":".join(page.relative_to(pages).with_suffix("").parts) for page in pages.rglob("*.txt")]
    with _server(site, _php(folder / "wiki")):
        wanted = {name: rf"/doku\.php\?id={name}" for name in names}
        yield Application(site, site.url("/doku.php?id=wiki:welcome"), wanted)


@contextlib.contextmanager
def datasette(site, folder):
    """One table of 120 rows."""
    with contextlib.closing(sqlite3.connect(folder / "shore.db")) as database, database:
        database.execute("CREATE TABLE finds (id INTEGER PRIMARY KEY, name, kind, zone, count)")
        rows = [(n, f"find {n}", TOPICS[n % 8], f"zone {n % 3}", n * 37 % 50) for n in range(1, 121)]
        database.executemany("INSERT INTO finds VALUES (?, ?, ?, ?, ?)", rows)
    with _server(site, lambda port: ["datasette", folder / "shore.db", "--port", str(port)]):
        paths = ["/", "/shore", "/shore/finds", *(f"/shore/finds/{n}" for n in range(1, 121))]
        yield Application(site, site.url(), {path: path for path in paths})


@contextlib.contextmanager
def mediawiki(site, folder):
    """Its main page and eight articles, each edited twice."""
    root, environment = "/usr/share/mediawiki", os.environ | {"MW_CONFIG_FILE": f"{folder}/LocalSettings.php"}
    _run(
        *("php", f"{root}/maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}"),
        *(f"--confpath={folder}", f"--server={site.url('')}", "--scriptpath=", "--skins=Vector"),
        *("--pass=a long enough password", "Shore", "Keeper"),
        env=environment,
    )
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(f"$wgPingback = false; $wgJobRunRate = 0; $wgCacheDirectory = '{folder}/cache';\n")
    texts = {"Main Page": " ".join(f"[[{topic}]]" for topic in TOPICS[:4])}
    texts |= {name.title(): f"{_prose(name)} [[{TOPICS[(n + 4) % 8]}]]" for n, name in enumerate(TOPICS)}
    for edit in ("", " Revised."):
        for title, text in texts.items():
            (folder / f"{title}.txt").write_text(text + edit)
        files = [folder / f"{title}.txt" for title in texts]
        _run("php", f"{root}/maintenance/importTextFiles.php", "--overwrite", "--rc", *files, env=environment)
    with _server(site, _php(root), env=environment):
        wanted = {title: rf"/index\.php(/|\?title=){title.replace(' ', '_')}" for title in texts}
        yield Application(site, site.url(), wanted)


def _commit_topics(work, commit):
    for topic in TOPICS:
        (work / "notes").mkdir(exist_ok=True)
        (work / "notes" / f"{topic}.c").write_text(f"/* {_prose(topic)} */\n")
        commit(topic)


def _git_repository(work):
    """Make one of eight commits, and return their names, the newest first."""
    _run("git", "init", "-b", "main", work)

    def commit(topic):
        _run("git", "add", ".", cwd=work)
        _run("git", "-c", "user.name=K", "-c", "user.email=k@example.com", "commit", "-m", topic, cwd=work)

    _commit_topics(work, commit)
    return _run("git", "rev-list", "main", cwd=work).split()


def _cgi(program, settings):
    async def run(hit):
        path, _, query = hit.path.partition("?")
        request = {"PATH_INFO": unquote(path), "QUERY_STRING": query, "HTTP_HOST": hit.headers["host"]}
        request |= {"REQUEST_METHOD": "GET", "REQUEST_URI": hit.path, "PATH": os.defpath}
        process = await asyncio.create_subprocess_exec(
            program, env=settings | request, stdout=subprocess.PIPE
        )
        head, body = re.split(rb"\r?\n\r?\n", (await process.communicate())[0], maxsplit=1)
        status = re.search(rb"Status: (\d+)", head)
        return _reply(head.decode().splitlines(), body, int(status[1]) if status else 200)

    return run


@contextlib.contextmanager
def cgit(site, folder):
    """A repository of eight commits. Its files and commits are wanted."""
    newest, *older = _git_repository(folder / "shore")
    settings = f"virtual-root=/\nrobots=index, follow\nrepo.url=shore\nrepo.path={folder}/shore/.git\n"
    (folder / "cgitrc").write_text(settings)
    site.fallback = _cgi("/usr/lib/cgit/cgit.cgi", {"CGIT_CONFIG": f"{folder}/cgitrc"})
    wanted = {topic: rf"/shore/tree/notes/{topic}\.c" for topic in TOPICS}
    wanted |= {name: rf"/shore/commit/.*id={name}.*" for name in older}
    wanted |= {newest: rf"/shore/commit/(.*id={newest}.*)?", "summary": "/shore/", "log": "/shore/log/"}
    yield Application(site, site.url(), wanted)


@contextlib.contextmanager
def fossil(site, folder):
    """Eight check-ins and eight wiki pages. Those and the files are wanted."""
    work, repository = folder / "work", folder / "shore.fossil"
    work.mkdir()
    here = {"cwd": work, "env": os.environ | {"FOSSIL_HOME": str(folder), "USER": "keeper"}}
    _run("fossil", "init", repository, **here)
    _run("fossil", "open", repository, **here)
    _run("fossil", "user", "capabilities", "nobody", "ghjorz", **here)  # or it shows a visitor no links
    _run("fossil", "settings", "auto-hyperlink", "0", **here)
    check_ins = []

    def commit(topic):
        _run("fossil", "add", ".", **here)
        check_ins.append(_run("fossil", "commit", "-m", topic, **here).split("New_Version: ")[1][:10])
        _run("fossil", "wiki", "create", topic, input=_prose(topic), **here)

    _commit_topics(work, commit)
    with _server(site, lambda port: ["fossil", "server", "--nojail", "-P", f"127.0.0.1:{port}", repository]):
        wanted = {f"wiki {topic}": rf"/wiki(/|\?name=){topic}(&.*)?" for topic in TOPICS}
        wanted |= {f"file {topic}": rf"/file(/|\?.*name=)notes/{topic}\.c(&.*)?" for topic in TOPICS}
        wanted |= {name: rf"/(info|ci|vinfo)(/|\?name=){name}.*" for name in check_ins}
        yield Application(site, site.url(), wanted, most_requests=2000)  # its own manual has 550 pages


@contextlib.contextmanager
def trac(site, folder):
    """Nine wiki pages, eight tickets and four milestones. It marks its own manual `noindex, nofollow`."""
    project = folder / "shore"
    _run("trac-admin", project, "initenv", "Shore", "sqlite:db/trac.db")
    (folder / "pages").mkdir()
    names = [f"About{topic.title()}" for topic in TOPICS]
    for name, topic in zip(names, TOPICS, strict=True):
        (folder / "pages" / name).write_text(_prose(topic))
    _run("trac-admin", project, "wiki", "load", folder / "pages")
    with contextlib.closing(sqlite3.connect(project / "db/trac.db")) as database, database:
        database.executemany(
            "INSERT INTO ticket (type, time, changetime, component, priority, owner, reporter, milestone,"
            " status, summary, description)"
            " VALUES ('task', 1, 1, 'component1', 'major', 'keeper', 'keeper', 'milestone1', 'new', ?, ?)",
            [(f"Count the {topic}", _prose(topic)) for topic in TOPICS],
        )
        database.execute("UPDATE wiki SET author = 'keeper' WHERE name LIKE 'About%'")
        database.execute(
            "UPDATE wiki SET author = 'keeper', text = ? WHERE name = 'WikiStart'", [" ".join(names)]
        )
    wanted = {name: f"/wiki/{name}" for name in names} | {"WikiStart": "/(wiki(/WikiStart)?)?"}
    wanted |= {f"ticket {n}": f"/ticket/{n}" for n in range(1, 9)}
    wanted |= {f"milestone {n}": f"/milestone/milestone{n}" for n in range(1, 5)}
    with _server(site, lambda port: ["tracd", "-s", "-b", "127.0.0.1", "-p", str(port), project]):
        yield Application(site, site.url(), wanted, most_requests=500)


APPLICATIONS = {each.__name__: each for each in (dokuwiki, datasette, mediawiki, cgit, fossil, trac)}


@contextlib.contextmanager
def serve(name, applications=APPLICATIONS):
    with (
        tempfile.TemporaryDirectory() as folder,
        Site() as site,
        applications[name](site, Path(folder)) as application,
    ):
        yield application


def report(name, output, flags):
    with serve(name) as application:
        command = ["crawl", application.seed, "-o", output, "--min-delay-seconds=0", *flags]
        done = subprocess.run([sys.executable, "-m", "crawler", *command], capture_output=True, text=True)
        urls = [page["final_url"] for page in lines(output / "link_graph.jsonl")]
        outcomes = Counter(discard["outcome"] for discard in lines(output / "discarded.jsonl"))
        wanted, requests = len(application.wanted), len(application.site.hits)
        print(f"{name}: {wanted} wanted, {len(urls)} stored, {requests} requests (at most {5 * wanted + 20})")
        print(f"  missing: {application.missing(urls)}; discarded: {dict(outcomes)}")
        print(done.stderr[done.stderr.find("Stopped after") :], flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(APPLICATIONS))
    parser.add_argument("--serve", choices=APPLICATIONS)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the crawls' output")
    arguments, flags = parser.parse_known_args()
    if arguments.serve:
        with serve(arguments.serve) as application, contextlib.suppress(KeyboardInterrupt):
            print(application.seed, flush=True)
            time.sleep(86_400)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            report(name, (arguments.keep or Path(scratch)) / name, flags)


if __name__ == "__main__":
    main()
