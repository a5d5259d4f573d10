"""Outages, restarts, orphans and signals."""

import asyncio
import signal

import pytest

from crawler.frontier.connection import RedisClient
from tests.faults import audit
from tests.faults.rig import (
    QUICK,
    assert_exits,
    assert_running,
    counters,
    descendants,
    is_alive,
    private_redis,
    stop,
    tear_a_transaction,
)
from tests.support.processes import wait_until


def serve_up_to(web, urls):
    web.allowance = urls
    wait_until(lambda: len(web.served) >= urls)


def assert_all_end(processes):
    wait_until(lambda: not any(map(is_alive, processes)), 20, "the children to end")


def test_everything_outlives_an_outage_of_redis(rig, web):
    arq, parent = rig.start("workers.WorkerSettings", module="arq"), rig.start("worker", "--processes", 1)
    sink, web.allowance = rig.sink("--until-done"), 30
    rig.run("enqueue", *web.seeds, *QUICK)
    wait_until(lambda: len(rig.heard_from()) == 3 and rig.counters()["pages"])

    rig.redis.kill()
    descendants(parent, "workers.child")[0].kill()
    wait_until(lambda: "starting another" in parent.log.read_text())
    wait_until(lambda: "waiting" in parent.log.read_text().partition("starting another")[2])
    wait_until(lambda: "waiting" in arq.log.read_text() and "waiting" in sink.log.read_text())
    [child] = descendants(parent, "workers.child")
    rig.redis.start()
    web.allowance = 1000
    assert_exits(sink)
    audit.assert_whole(rig.out, web, rig.counters())
    wait_until(lambda: "Redis is back" in arq.log.read_text() and child.pid in rig.heard_from(), 20)
    assert parent.log.read_text().count("starting another") == 1
    stop(arq)
    parent.kill()
    assert_all_end([child])


def test_half_a_commit_in_the_append_only_file_never_takes_effect(rig, web):
    worker, web.allowance = rig.start("worker"), 20
    rig.run("enqueue", *web.seeds, *QUICK)
    serve_up_to(web, 20)
    rig.redis.kill()
    tear_a_transaction(rig.redis.folder)
    rig.redis.start()
    serve_up_to(web, 40)
    wait_until(lambda: not rig.client.info("persistence")["aof_rewrite_in_progress"])
    rig.redis.kill()
    rig.redis.start()
    assert rig.status("default")["skipped"] == {}
    assert_running(worker)


def test_a_worker_that_cannot_start_ends_the_run(cli, web):
    (cli.folder / "a file").touch()
    done = cli.run("crawl", *web.seeds, "--workers", 1, "--cache", "a file/cache", status=1, timeout=60)
    assert done.stderr.count("cannot keep a cache") == 1


def test_crawl_restarts_its_children(cli, web):
    web.allowance = 0
    crawl = cli.start("crawl", *web.seeds, "-o", "out", "--workers", 1, *QUICK)
    for urls, child in [(30, "redis-server"), (60, "python")]:
        serve_up_to(web, urls)
        descendants(crawl, child)[0].kill()
    serve_up_to(web, 90)
    children, web.allowance = descendants(crawl), 1000
    said = assert_exits(crawl)
    assert "Redis stopped: starting it again" in said and "starting another" in said
    audit.assert_whole(cli.folder / "out", web)
    assert_all_end(children)


def test_crawl_killed_three_times_in_a_long_path(cli, web):
    out = cli.folder / ("a long name, with spaces & 'quotes' é " * 5) / "and $more of it"
    arguments = ("crawl", *web.seeds, "-o", out, "--workers", 2, "--checkpoint-every", 3, *QUICK)
    children = []
    for urls in (25, 50, 75):
        web.allowance = urls
        crawl = cli.start(*arguments)
        serve_up_to(web, urls)
        children += descendants(crawl)
        crawl.kill()
        if urls == 25:
            assert_all_end(children)
            tear_a_transaction(out / ".crawler")
    web.allowance = 1000
    cli.run(*arguments)
    audit.assert_whole(out, web)
    assert cli.status("-o", out)["skipped"] == {}
    assert len(children) >= 9
    assert_all_end(children)


def test_interrupting_crawl(cli, web):
    arguments, out = ("crawl", *web.seeds, "-o", "out", "--workers", 1, *QUICK), cli.folder / "out"

    web.answer_in_order()
    web.allowance = 20  # the rest hang, so they must be handed back
    crawl = cli.start(*arguments)
    serve_up_to(web, 20)
    children = descendants(crawl)
    crawl.send_signal(signal.SIGTERM)
    assert_exits(crawl, 130, seconds=20)
    status = cli.status("-o", "out")
    assert (status["in_flight"], status["unwritten"], status["pages"] + status["discarded"]) == (0, 0, 20)
    assert len(audit.assert_valid(out)) == status["pages"]

    crawl = cli.start(*arguments)
    serve_up_to(web, 40)
    children += descendants(crawl)
    client = private_redis(out)
    wait_until(lambda: counters(client)["pages"] + counters(client)["discarded"] == 40)

    def interrupted():  # two signals that arrive together count as one
        crawl.send_signal(signal.SIGINT)
        return crawl.poll()

    wait_until(interrupted)
    assert all(line.startswith("running:") for line in assert_exits(crawl, 130).splitlines()), "no summary"
    assert_all_end(children)

    web.allowance = 1000
    cli.run(*arguments)
    audit.assert_whole(out, web)


def test_a_stopped_worker_finishes_what_it_can(rig, web):
    web.answer_in_order()
    web.allowance = 20
    worker, sink = rig.start("worker"), rig.sink()
    rig.run("enqueue", *web.seeds, *QUICK)
    serve_up_to(web, 20)
    wait_until(lambda: rig.counters()["in_flight"] == 8 == sum(not hit.ended_at for hit in web.site.hits))
    web.seconds, web.allowance = 0.5, 1000
    worker.send_signal(signal.SIGINT)
    assert_exits(worker, 130)
    sink.send_signal(signal.SIGINT)
    assert_exits(sink, 130)
    assert len(audit.assert_valid(rig.out)) + len(audit.urls(rig.out, "discarded")) == 28
    assert (len(web.site.paths()), rig.counters()["in_flight"]) == (28, 0)


async def test_a_call_to_redis_can_be_cancelled_at_any_moment(redis_server):
    """Every process stops by cancelling loops of such calls."""
    async with RedisClient(redis_server.url) as server:

        async def call_often():
            for _ in range(1000):
                await server.redis.ping()

        for turns in range(30):
            task = asyncio.create_task(call_often())
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "frozen"])
def test_stopping_does_not_wait_for_redis(rig, web, fault):
    web.answer_in_order()
    web.allowance = 20
    processes = rig.start("worker"), rig.sink()
    rig.run("enqueue", *web.seeds, *QUICK)
    wait_until(lambda: audit.urls(rig.out, "link_graph") if rig.counters()["pages"] >= 16 else None)
    rig.redis.process.send_signal(fault)
    assert_running(*processes)
    for process in processes:
        process.terminate()
    for process in processes:
        assert_exits(process, seconds=25)  # Redis's own time-out is longer
    audit.assert_valid(rig.out)
