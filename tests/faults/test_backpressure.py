"""No room: in Redis, under the cap on undrained results, and on disk."""

import os
import resource
import subprocess

import pytest

from tests.faults import audit
from tests.faults.rig import QUICK, assert_exits, assert_running, stop
from tests.faults.web import Web
from tests.support.processes import wait_until
from tests.support.site import Reply


@pytest.fixture
def heavy(site):
    """Pages of 20 KB that compress badly."""
    web = Web(site, pages=60)
    light = web.reply

    def reply(path):
        page = light(path)
        return Reply(f"{page.body}<!--{os.urandom(10_000).hex()}-->", page.status)

    web.reply = reply
    return web


def wait_for_pause(rig, reason):
    def paused():
        status = rig.status("default")
        return reason in (status["limited_by"] or "") and not status["in_flight"] and status

    status = wait_until(paused, 30, reason)
    assert status["pages"] and status["queued"]


def test_workers_pause_while_redis_is_full(rig, heavy):
    worker = rig.start("worker", "--concurrency", 8)
    heavy.allowance = 20
    rig.run("enqueue", *heavy.seeds, *QUICK)
    wait_until(lambda: rig.counters()["pages"] >= 10)
    rig.client.config_set("maxmemory", rig.client.info("memory")["used_memory"] + 800_000)
    heavy.allowance = 1000
    wait_for_pause(rig, "Redis is full")
    late = rig.start("worker", "--concurrency", 8)
    rig.wait_for(late)
    assert_exits(rig.sink("--until-done"), seconds=30)
    stop(worker, late)
    audit.assert_whole(rig.out, heavy, rig.counters())


def test_workers_pause_while_the_sink_is_down(rig, heavy):
    rig.run("enqueue", *heavy.seeds, *QUICK)
    rig.client.hset("crawler:default:settings", "undrained_bytes", 500_000)
    worker = rig.start("worker", "--concurrency", 4)
    wait_for_pause(rig, "the sink")
    assert int(rig.client.hget("crawler:default:stats", "unwritten_bytes")) < 500_000 + 4 * 21_000
    assert_exits(rig.sink("--until-done"))
    stop(worker)
    audit.assert_whole(rig.out, heavy, rig.counters())


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_the_sink_waits_for_room_on_disk(rig, heavy):
    worker, sink = rig.start("worker"), rig.sink("--until-done")
    resource.prlimit(sink.pid, resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
    rig.run("enqueue", *heavy.seeds, *QUICK, "--checkpoint-every", 10)
    wait_until(lambda: "nothing is lost" in sink.log.read_text())
    assert_running(sink)
    assert audit.assert_valid(rig.out)
    resource.prlimit(sink.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert_exits(sink)
    stop(worker)
    audit.assert_whole(rig.out, heavy, rig.counters())


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting is not permitted")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("on_it", ["out", "out/.crawler"], ids=["everything", "only Redis"])
def test_crawl_goes_on_after_a_full_disk(small_disk, cli, heavy, on_it):
    (cli.folder / on_it).parent.mkdir(exist_ok=True)
    (cli.folder / on_it).symlink_to(small_disk)
    arguments = ("crawl", *heavy.seeds, "-o", "out", "--workers", 1, *QUICK)
    said = cli.run(*arguments, status=1, timeout=40).stderr
    assert "No space left on device" in said.splitlines()[-1]
    audit.assert_valid(cli.folder / "out")
    subprocess.run(["mount", "-o", "remount,size=50m", small_disk], check=True)
    cli.run(*arguments)
    audit.assert_whole(cli.folder / "out", heavy)
