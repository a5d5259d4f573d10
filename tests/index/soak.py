"""A site is edited, and `refresh` and `sync` are killed at random: scripts/soak index"""

import contextlib
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from crawler.index.pages import text_to_embed
from crawler.index.searching import search_folder
from tests.benchmarks.nginx import MANUALS
from tests.index import servers
from tests.support.processes import Commands
from tests.support.site import Reply, Site

MODEL = "openai:small"
UNHURRIED = ("--min-delay-seconds", 0, "--render", "http", "--max-pages", 5000, "--workers", 1)
ROWS_A_WRITE = 64


def edit(site, chance, number):
    """10 edits, 3 deletions and 2 moves. Returns the paths that were edited."""
    paths = sorted(
        path for path, reply in site.routes.items() if reply.status == 200 and "</p>" in reply.body
    )
    chosen = chance.sample([path for path in paths if path != "/index.html"], 15)
    for path in chosen[:10]:
        site[path] = Reply(site.routes[path].body.replace("</p>", f" Walrus{number} was here.</p>", 1))
    for path in chosen[10:13]:
        site[path] = Reply("Gone", 404)
    for path in chosen[13:]:
        moved = f"/moved{number}-{path[1:]}"
        site[moved], site[path] = site.routes[path], Reply("", 301, {"Location": moved})
    return chosen[:10]


def run_with_kills(cli, chance, kills, seconds, *arguments):
    """Kill the command at a random moment, `kills` times, then run it to its end. Returns how many struck."""
    struck = 0
    for _ in range(kills):
        process = cli.start(*arguments)
        try:
            assert process.wait(chance.uniform(0.2, 1) * seconds) == 0, process.log.read_text()
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            struck += 1
    cli.run(*arguments)
    return struck


def timed(cli, *arguments):
    start = time.monotonic()
    cli.run(*arguments)
    return time.monotonic() - start


def texts_of(rows):
    return {text_to_embed(row["headings"], row["text"]) for row in rows}


def without_crawl(rows):
    return [row | {"crawl": None} for row in rows]


def edit_refresh_and_sync(cli, site, endpoint, server, chance, kills_by_round):
    """After each round the index must equal one made from a new crawl. Yields what the round did."""
    index, crawl = server.new_index(), ("crawl", site.url("/index.html"), "--format", "chunks", *UNHURRIED)
    sync = ("sync", "out", "--to", index, "--embed", MODEL)
    crawl_seconds = timed(cli, *crawl, "-o", "out")
    struck = run_with_kills(cli, chance, max(kills_by_round), crawl_seconds, *sync)
    for number, kills in enumerate(kills_by_round):
        before, edited = server.rows(index), edit(site, chance, number)
        struck += run_with_kills(cli, chance, kills, crawl_seconds * 0.8, "refresh", "out")
        endpoint.texts.clear()
        struck += run_with_kills(cli, chance, kills, min(crawl_seconds, 3), *sync)
        embedded, rows = list(endpoint.texts), server.rows(index)

        afresh = server.new_index()
        cli.run(*crawl, "-o", f"afresh-{number}")
        cli.run("sync", f"afresh-{number}", "--to", afresh, "--embed", MODEL)
        assert without_crawl(rows) == without_crawl(server.rows(afresh))
        assert set(embedded) == texts_of(rows) - texts_of(before)
        assert len(embedded) <= len(set(embedded)) + kills * ROWS_A_WRITE
        found = [
            {hit.url for hit in search_folder(cli.folder / name, f"walrus{number}", embed="none").hits}
            for name in ("out", f"afresh-{number}")
        ]
        assert found[0] == found[1] and found[0]
        assert {url.partition("#")[0] for url in found[0]} <= set(map(site.url, edited))
        yield f"{len(rows):,} rows as if built afresh, {len(embedded)} embedded, {struck} kills"
        struck = 0


def index(seed, starts=(servers.postgres, servers.opensearch), kills_by_round=(0, 4, 4)):
    """Edits to the PostgreSQL manual, then refresh and sync with kills, against both servers."""
    for start in starts:
        with contextlib.ExitStack() as stack:
            try:
                server = stack.enter_context(start())
            except servers.NotInstalled as missing:
                print(f"skipped: {missing}")
                continue
            cli = stack.enter_context(Commands(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            site, endpoint = stack.enter_context(Site()), stack.enter_context(servers.EmbeddingServer())
            cli.env |= endpoint.env
            for path in MANUALS["postgresql"].glob("*.html"):
                site[f"/{path.name}"] = Reply(path.read_text())
            for said in edit_refresh_and_sync(
                cli, site, endpoint, server, random.Random(seed), kills_by_round
            ):
                print(f"{start.__name__}: {said}")
