"""Write the fixtures of format version 1, with the release that defined it (commit 3935137).

    python -m tests.released.make CHECKOUT_OF_THAT_RELEASE

They stand for what users have on disk, so never write them again with later code.
"""

import asyncio
import json
import os
import shlex
import shutil
import signal
import sys
import tarfile
import threading
import time
from pathlib import Path

import redis

from tests.released.sites import NUMBERED, FixedSite
from tests.support.processes import Commands, RedisServer, wait_until
from tests.support.site import hang, status

FIXTURES = Path(__file__).parent / "v1"
SCRATCH = Path("/tmp/tiptoe-v1")  # a recrawl stores the absolute path of its previous folder
OPTIONS = shlex.split("--min-delay-seconds 0 --max-concurrent-per-domain 4 --backoff-base-seconds 20")
FORMATS = shlex.split("--format html --format markdown")


def stall(site):
    """Make a crawl stop half-way. Setting the returned event lets three more pages through."""
    gate = threading.Event()

    def gated(route):
        async def handle(hit):
            await asyncio.to_thread(gate.wait, 60)
            return await route(hit)

        return handle

    site["/flaky"] = status(500)
    for path in NUMBERED[5:8]:
        site[path] = gated(site.routes[path])
    for path in ("/target", *NUMBERED[8:]):
        site[path] = hang
    return gate


def stop_half_way(site, gate, client, name, sink):
    """Freeze the sink with some records written, and leave the crawl with every kind of unfinished work."""
    crawl = f"crawler:{name}:"
    wait_until(lambda: {"/target", NUMBERED[7]} <= set(site.paths()) and client.zcard(crawl + "delayed"))
    wait_until(lambda: not client.xlen(crawl + "results"))
    time.sleep(0.3)
    sink.send_signal(signal.SIGSTOP)
    gate.set()
    wait_until(lambda: client.xlen(crawl + "results") >= 3 and NUMBERED[10] in site.paths())
    assert client.hlen("crawler:_leases") == 4
    assert client.zcard(crawl + "frontier") and client.zcard(crawl + "delayed")
    assert b"/target" in b"".join(client.hvals(crawl + "entries") + client.hvals("crawler:_leases"))
    assert client.keys("crawler:_robots:*")


def kill_half_way(cli, site, *arguments):
    gate = stall(site)
    process = cli.start("crawl", *site.seeds, "-o", "out", "--workers", 1, *OPTIONS, *FORMATS, *arguments)
    wait_until(site.paths)
    client = redis.Redis(unix_socket_path=(cli.folder / "out/.crawler/socket").read_text())
    stop_half_way(site, gate, client, "default", process)
    os.kill(client.info()["process_id"], signal.SIGKILL)
    process.kill()
    process.wait()


def killed(cli, site):
    """out/: a one-machine crawl that was killed, with its private Redis."""
    kill_half_way(cli, site)


def parts(cli, site):
    """out/: compressed, rotated parts with WARC, stopped by a page limit."""
    layout = shlex.split("--compress --rotate-bytes 1000 --checkpoint-every 3 --format warc --max-pages 12")
    cli.run("crawl", *site.seeds, "-o", "out", *OPTIONS, *FORMATS, *layout)
    assert len(list(cli.folder.glob("out/pages-*.jsonl.zst"))) > 1


def cluster(cli, site):
    """redis/ and out/news/: a cluster that was killed. key.json: its API key, which has 500 credits."""
    gate = stall(site)
    with RedisServer() as server:
        cli.env["CRAWLER_REDIS_URL"] = server.url
        key = cli.run("keys", "create", "--credits", 500, "--name", "released").stdout.strip()
        (cli.folder / "key.json").write_text(json.dumps({"key": key}))
        cli.run("enqueue", *site.seeds, "--crawl", "news", *OPTIONS, *FORMATS)
        sink, worker = cli.start("sink", "-o", "out"), cli.start("worker")
        stop_half_way(site, gate, server.client, "news", sink)
        for process in (server, worker, sink):
            process.kill()
        shutil.copytree(server.folder / "appendonlydir", cli.folder / "redis/appendonlydir")


def recrawl(cli, site):
    """previous/: a whole crawl. out/: its recrawl, killed. Pages 1 and 14 changed in between."""
    cli.run("crawl", *site.seeds, "-o", "previous", *OPTIONS, *FORMATS)
    site.hits.clear()
    for path in (NUMBERED[1], NUMBERED[14]):
        site.serve_page(path, edition=2)
    kill_half_way(cli, site, "--since", "previous")


def anonymous(member):
    """Leave out logs, and whose files these were."""
    if member.name.endswith(".log"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(checkout):
    for make in (killed, parts, cluster, recrawl):
        SCRATCH.mkdir()
        try:
            with FixedSite(make.__name__) as site, Commands(SCRATCH) as cli:
                cli.env["PYTHONPATH"] = str(checkout)
                make(cli, site)
            with tarfile.open(FIXTURES / f"{make.__name__}.tar.xz", "w:xz") as archive:
                for path in sorted(SCRATCH.iterdir()):
                    archive.add(path, path.name, filter=anonymous)
        finally:
            shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
