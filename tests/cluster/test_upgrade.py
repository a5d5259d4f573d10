"""Processes of two releases on one Redis. The older ones run the real code of their release, from git."""

import importlib.util
import io
import signal
import subprocess
import tarfile

import pytest

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient
from crawler.worker.jobs import housekeeping_settings
from tests.api.servers import OPEN, serve
from tests.support.processes import REPO, Commands, lines, wait_until
from tests.support.site import hang, in_turn, tree

RELEASES = {1: "3935137", 2: "9d8c5bb"}
"""The commit that released each older format."""


@pytest.fixture
def old(request, redis_server, tmp_path):
    """Runs the commands of format 1, or of the format that the test names."""
    version = getattr(request, "param", 1)
    command = ["git", "archive", RELEASES[version], "crawler", "workers"]
    archive = subprocess.run(command, cwd=REPO, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    if version == 1 and not importlib.util.find_spec("aiohttp"):
        pytest.skip("the release needs aiohttp")
    folder = tmp_path / "old"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    with Commands(folder) as commands:
        commands.env |= {"PYTHONPATH": str(folder), "CRAWLER_REDIS_URL": redis_server.url}
        yield commands


def heartbeats(redis_server):
    return redis_server.client.hlen(keys.PROCESSES)


def test_an_upgrade_in_the_middle_of_a_crawl(site, old, cluster, redis_server):
    site.fallback, out = tree(30), cluster.folder / "out"
    older = [old.start("worker"), old.start("sink", "-o", out)]
    wait_until(lambda: heartbeats(redis_server) == 2)
    old.run("enqueue", site.url("/0"), "--min-delay-seconds", 0, "--max-pages", 10)

    refused = [cluster.start("worker"), cluster.start("enqueue", site.url("/0"), "--crawl", "new")]
    for process in refused:
        assert process.wait(60) == 1
        (line,) = process.log.read_text().splitlines()
        assert "in use by an older release" in line and any(f"pid {each.pid} " in line for each in older)
    assert redis_server.client.get(keys.FORMAT) == b"1"
    assert redis_server.client.zrange(keys.CRAWLS, 0, -1) == [b"default"]

    wait_until(lambda: len(site.paths()) == 10)
    for process in older:
        process.terminate()
        assert process.wait(60) == 0
    cluster.start("worker")
    cluster.run("enqueue", "--max-pages", 100)
    cluster.run("sink", "-o", out, "--until-done")
    urls = [page["url"] for page in lines(out / "default/pages.jsonl")]
    assert sorted(urls) == sorted(site.url(f"/{number}") for number in range(30))
    assert "upgrade Tiptoe" in old.run("worker", status=1).stderr


@pytest.mark.parametrize("old", [2], indirect=True)
def test_a_worker_of_format_2_never_works_beside_a_new_one(site, old, cluster, redis_server):
    site.fallback = tree(30)
    site["/3"] = in_turn(hang, site.fallback)  # so that it leaves a lease behind
    worker = old.start("worker", env={"CRAWLER_LEASE_SECONDS": "2"})
    old.run("enqueue", site.url("/0"), "--min-delay-seconds", 0)
    wait_until(lambda: "/3" in site.paths())
    assert f"such as the worker with pid {worker.pid} " in cluster.run("worker", status=1).stderr

    worker.send_signal(signal.SIGSTOP)
    redis_server.client.delete(keys.PROCESSES)  # rather than wait for it to fall silent
    cluster.start("worker")
    wait_until(lambda: int(redis_server.client.get(keys.FORMAT)) == keys.FORMAT_VERSION)
    worker.send_signal(signal.SIGCONT)
    assert worker.wait(60) == 1 and "upgrade Tiptoe" in worker.log.read_text()
    cluster.run("sink", "-o", "out", "--until-done")
    urls = [page["url"] for page in lines(cluster.folder / "out/default/pages.jsonl")]
    assert sorted(urls) == sorted(site.url(f"/{number}") for number in range(30))


def test_older_processes_that_slept_through_the_upgrade_can_do_nothing(site, old, cluster, redis_server):
    site.fallback = tree(5)
    worker, sink = old.start("worker"), old.start("sink", "-o", "out")
    wait_until(lambda: heartbeats(redis_server) == 2)
    for process in (worker, sink):
        process.send_signal(signal.SIGSTOP)
    cluster.run("enqueue", site.url("/0"), "--min-delay-seconds", 0)  # once they have fallen silent
    for process in (worker, sink):
        process.send_signal(signal.SIGCONT)

    wait_until(lambda: "WRONGTYPE" in worker.log.read_text())
    assert sink.wait(60) == 1  # on options that it does not know
    wait_until(lambda: worker.pid in [each["pid"] for each in cluster.status()["shut_out"]])
    assert cluster.status()["workers"] == site.hits == []
    assert f"pid {worker.pid} " in cluster.run("status").stdout
    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert len(lines(cluster.folder / "out/default/pages.jsonl")) == len(site.paths()) == 5
    assert not list(old.folder.glob("out/*/pages.jsonl"))


def test_an_older_sink_loses_its_crawl(site, old, cluster, redis_server):
    site.fallback, out = tree(5), cluster.folder / "out"
    old.run("enqueue", site.url("/0"), "--min-delay-seconds", 0)
    sink = old.start("sink", "-o", out)
    checkpoint = wait_until(lambda: redis_server.client.get(keys.of("default", "checkpoint")))
    sink.send_signal(signal.SIGSTOP)
    redis_server.client.delete(keys.PROCESSES)  # rather than wait for it to fall silent
    cluster.start("worker")
    wait_until(lambda: redis_server.client.xlen(keys.of("default", "results")) == 5)
    sink.send_signal(signal.SIGCONT)

    wait_until(lambda: "WRONGTYPE" in sink.log.read_text())
    assert redis_server.client.get(keys.of("default", "checkpoint")) == checkpoint
    sink.kill()
    sink.wait()
    cluster.run("sink", "-o", out, "--until-done")
    assert len(lines(out / "default/pages.jsonl")) == 5


def test_an_older_api_server_is_named_and_its_crawls_end_rightly(site, old, cluster):
    site.fallback = tree(12)
    api = serve(old, *OPEN)
    before = api.start(site.url("/0"))
    cluster.start("worker")
    wait_until(lambda: api.get("/health").status_code == 500)  # so a load balancer stops using it
    wait_until(lambda: "a later release is using this Redis: upgrade Tiptoe" in api.process.log.read_text())
    assert "older release" not in cluster.run("status").stdout

    after = api.start(site.url("/0"))
    assert api.ok("POST", "/v1/scrape", url=site.url("/3"))["success"]
    assert f"older release is still in use (it started {after})" in cluster.run("status").stdout
    cluster.run("sink", "-o", "out", "--until-done")
    for crawl in (before, after):
        urls = [page["url"] for page in lines(cluster.folder / "out" / crawl / "pages.jsonl")]
        assert sorted(urls) == sorted(site.url(f"/{number}") for number in range(12))


async def test_an_older_worker_takes_no_job_and_is_named_in_the_log(old, redis_server, caplog):
    async with RedisClient(redis_server.url) as client:
        redis_server.client.set(keys.FORMAT, 1)  # only so that it starts
        worker = old.start("worker")
        wait_until(lambda: heartbeats(redis_server))
        redis_server.client.set(keys.FORMAT, keys.FORMAT_VERSION)
        settings = housekeeping_settings(client)
        for queue in (settings["queue_name"], "crawler:_jobs:housekeeping"):
            redis_server.client.zadd(queue, {"waiting": 1})
        wait_until(lambda: redis_server.client.zscore("crawler:_jobs:housekeeping", "waiting") is None)
        assert redis_server.client.zscore(settings["queue_name"], "waiting") == 1
        await settings["cron_jobs"][0].coroutine({})
    assert f"the worker with pid {worker.pid} " in caplog.text


def test_running_processes_stop_when_a_later_release_raises_the_format(cluster, redis_server):
    commands = (["worker"], ["worker", "--processes", 1], ["sink", "-o", "out"])
    running = [cluster.start(*command) for command in commands]
    wait_until(lambda: heartbeats(redis_server) == 3)
    redis_server.client.set(keys.FORMAT, keys.FORMAT_VERSION + 1)
    for process in running:
        assert process.wait(60) == 1
        said = process.log.read_text()
        assert "upgrade Tiptoe" in said and "Traceback" not in said
