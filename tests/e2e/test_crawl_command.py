"""`crawler crawl` and the controls, as a person uses them."""

import functools
import os
import pty
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from crawler.cli import make_app
from tests.support.processes import REPO, free_port, lines, wait_until
from tests.support.site import html, plain, slow, status, tree

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
QUICK = ("--min-delay-seconds", 0, "--workers", 1)


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*.json*")}


@pytest.mark.skipif(not (MANUAL.exists() and shutil.which("wget")), reason="needs wget and postgresql-doc-15")
def test_the_postgresql_manual_matches_wget(cli):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True  # a connection for each page is slow

        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=MANUAL)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/"
        command = ("crawl", root + "index.html", "-o", "out", "--min-delay-seconds", 0)
        cli.run(*command)
        before, ours = files_in(cli.folder / "out"), list(asked)
        assert "already finished at" in cli.run(*command).stderr
        assert (files_in(cli.folder / "out"), asked) == (before, ours)
        subprocess.run(
            ["wget", "-qr", "-l", "inf", "-nH", "-P", "wget", root + "index.html"],
            cwd=cli.folder,
            env=cli.env,
        )
        server.shutdown()

    theirs = {path.name: path.read_bytes() for path in (cli.folder / "wget").glob("*.html")}
    stored = lines(cli.folder / "out/pages.jsonl")
    assert len(stored) == len(theirs) > 1000
    assert {page["url"].removeprefix(root): page["html"].encode() for page in stored} == theirs
    assert sorted(ours) == sorted(f"/{name}" for name in [*theirs, "robots.txt"])


@pytest.mark.parametrize(
    ("arguments", "exit_status", "words"),
    [
        (["crawl"], 2, "give at least one URL"),
        (["crawl", "ht!tp://no"], 2, "ht!tp://no"),
        (["crawl", "localhost", "--max-pages", "ten"], 2, "--max-pages"),
        (["crawl", "localhost", "--min-delay-seconds", "nan"], 2, "--min-delay-seconds"),
        (["crawl", "localhost", "--max-page", "1"], 2, "--max-page"),
        (["crawl", "localhost", "--header", "secret\r\nX: y"], 2, "'Name: value'"),
        (["crawl", "localhost", "--config", "none.toml"], 2, "none.toml"),
        (["crawl", "--seeds-file", "none.txt"], 2, "none.txt"),
        (["crawl", "localhost", "--resume"], 1, "no crawl to resume"),
        (["crawl", "localhost", "-o", "/dev/null/out"], 1, "cannot write to /dev/null/out"),
        (["crawl", "localhost", "--redis", "localhost:1"], 2, "not a Redis URL"),
        (["enqueue", "localhost", "--redis", "unix://:secret@/nowhere"], 1, "cannot reach Redis"),
        (["enqueue", "localhost", "--crawl", "../up"], 2, "cannot name a crawl"),
        (["status", "-o", "nothing"], 1, "holds no crawl"),
        (["crawll"], 2, "crawll"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, exit_status, words):
    done = cli.run(*arguments, status=exit_status)
    (line,) = done.stderr.splitlines()
    assert words in line and "secret" not in line
    assert (done.stdout, list(cli.folder.iterdir())) == ("", [])


def test_a_missing_redis_server_names_the_install_command(cli):
    assert "install redis" in cli.run("crawl", "localhost", status=1, env={"PATH": ""}).stderr


def test_seeds_that_all_fail_say_why(cli):
    done = cli.run("crawl", f"http://127.0.0.1:{free_port()}/", *QUICK, "--max-retries", 0, status=1)
    (line,) = done.stderr.splitlines()
    assert "no seed gave a page" in line and "Connection refused" in line


def test_the_summary_and_going_on(site, cli):
    site["/"] = html("/a", "/gone", "/b", "/x.pdf", "http://127.0.0.2:9/")
    site["/a"], site["/b"], site["/other"], site["/gone"] = html(), html(), html(), status(410)
    first = cli.run("crawl", site.url(), *QUICK, "--max-pages", 2)
    assert first.stdout == ""
    assert "it reached --max-pages" in first.stderr and "links skipped: binary 1, scope 1" in first.stderr
    assert "--scope cannot change" in cli.run("crawl", site.url(), "--scope", "any", status=2).stderr
    assert "other seeds" in cli.run("crawl", site.url("/a"), status=1).stderr
    assert (
        "discarded: http_error 1" in cli.run("crawl", site.url("/other"), "--resume", "--max-pages", 9).stderr
    )
    report = cli.status("-o", "crawl-output")
    counters = [report[name] for name in ("id", "status", "discovered", "pages", "discarded", "unwritten")]
    assert counters == ["default", "completed", 5, 4, 1, 0]
    assert sorted(site.paths()) == ["/", "/a", "/b", "/gone", "/other"]


def test_a_config_file_as_windows_saves_it_and_flags_over_it(site, cli):
    site.fallback = tree(9)
    text = f'seed = "{site.url("/0")}"\r\nmax-pages = 5\r\nmin_delay_seconds = 0\r\nformat = ["text"]\r\n'
    (cli.folder / "crawl.toml").write_text(text, encoding="utf-8-sig", newline="")
    cli.run("crawl", "--config", "crawl.toml", "--max-pages", 2)
    assert [("text" in page, "html" in page) for page in lines(cli.folder / "crawl-output/pages.jsonl")] == [
        (True, False)
    ] * 2


def test_controls_reach_a_running_crawl_by_its_folder(site, cli):
    site.fallback = slow(0.05, tree(5000))
    crawl = cli.start("crawl", site.url("/0"), "-o", "out", *QUICK)
    wait_until(lambda: len(site.hits) > 3)
    assert "paused" in cli.run("pause", "-o", "out").stderr
    wait_until(lambda: cli.status("-o", "out")["in_flight"] == 0)
    asked = len(site.hits)
    assert "default: paused" in cli.run("status", "-o", "out").stdout
    assert len(site.hits) == asked
    cli.run("resume", "default", "-o", "out")
    wait_until(lambda: len(site.hits) > asked)
    cli.run("cancel", "-o", "out")
    assert crawl.wait(30) == 0
    report = cli.status("-o", "out")
    assert (report["status"], report["pages"]) == ("cancelled", len(lines(cli.folder / "out/pages.jsonl")))
    assert report["queued"] > 0
    before = files_in(cli.folder / "out")
    cli.run("delete", "-o", "out")
    assert files_in(cli.folder / "out") == before
    assert "no crawl named default" in cli.run("status", "-o", "out", status=1).stderr


def test_a_terminal_shows_what_the_crawl_waits_for(site, cli):
    site["/robots.txt"] = plain("User-agent: *\nCrawl-delay: 1")
    site["/"] = html("/a")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "crawler", "crawl", site.url(), *map(str, QUICK)]
    process = subprocess.Popen(command, cwd=cli.folder, env=cli.env | {"TERM": "xterm"}, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"Stopped after" not in shown:
        shown += os.read(ours, 4096)
    assert process.wait(30) == 0
    os.close(ours)
    assert b"1 waiting for the Crawl-delay in robots.txt" in shown


def test_the_sample_site(cli):
    command = [sys.executable, REPO / "scripts/sample.py", "--min-delay-seconds", "0"]
    subprocess.run(command, cwd=cli.folder, env=cli.env, check=True)
    assert len(lines(cli.folder / "sample-output/pages.jsonl")) == 5


def test_every_flag_has_help():
    def arguments(app):
        if app.default_command:
            yield from app.assemble_argument_collection(parse_docstring=True)
        for name in app:
            if not name.startswith("-"):
                yield from arguments(app[name])

    found = list(arguments(make_app()))
    assert len(found) > 200
    assert [argument.name for argument in found if not argument.parameter.help] == []
