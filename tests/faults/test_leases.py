"""Workers that crash, hang, dawdle and freeze while they hold leases, and replies that get lost."""

import signal

import psutil
import pytest

from crawler.model.leases import FATAL_LAPSES
from tests.faults import audit
from tests.faults.proxy import LossyProxy
from tests.faults.rig import QUICK, assert_exits, stop
from tests.faults.web import Web
from tests.support.processes import wait_until


def plugin(name):
    return "--plugin", f"tests.faults.plugins:{name}"


def assert_only_the_marked_page_failed(folder, web):
    marked = web.origins[0] + "/7"
    audit.assert_whole(folder, web, discarded=[marked])
    outcomes = {discard["url"]: discard["outcome"] for discard in audit.records(folder, "discarded")}
    assert outcomes[marked] == "processing_error"


def test_a_page_that_kills_its_worker_under_crawl(cli, web):
    done = cli.run("crawl", *web.seeds, "-o", "out", "--workers", 2, *QUICK, *plugin("Crashes"))
    assert done.stderr.count("starting another") == 5
    assert_only_the_marked_page_failed(cli.folder / "out", web)


@pytest.mark.parametrize("lease_seconds", ["0.8", "2.5"])
def test_a_page_that_kills_its_worker_in_a_cluster(rig, web, lease_seconds):
    """Nobody reports these deaths, so each lease has to lapse.

    With the longer lease, each new worker first takes later pages, which then wait for this one.
    """
    rig.env["CRAWLER_LEASE_SECONDS"] = lease_seconds
    rig.run("enqueue", *web.seeds, *QUICK)
    sink = rig.sink("--until-done")
    for _ in range(FATAL_LAPSES):
        assert_exits(rig.start("worker", *plugin("Crashes")), -signal.SIGKILL)
    rig.start("worker", *plugin("Crashes"))
    assert_exits(sink)
    assert_only_the_marked_page_failed(rig.out, web)


def test_a_page_that_takes_longer_than_a_lease(rig, web):
    workers = [rig.start("worker", *plugin("Dawdles")) for _ in range(2)]
    rig.run("enqueue", *web.seeds, *QUICK)
    assert_exits(rig.sink("--until-done"))
    audit.assert_whole(rig.out, web, rig.counters())
    assert web.site.paths("127.1.0.1").count("/7") == 1
    stop(*workers)


@pytest.mark.parametrize("hang", ["Sleeps", "Spins"])
def test_a_worker_that_hangs_is_replaced(cli, web, hang):
    arguments = ("crawl", *web.seeds, "-o", "out", "--workers", 1, *QUICK, *plugin(hang))
    assert "starting another" in cli.run(*arguments, timeout=60, env={"CRAWLER_LEASE_SECONDS": "1.5"}).stderr
    audit.assert_whole(cli.folder / "out", web)


def test_a_lease_that_cannot_be_started_lapses(rig, web):
    rig.start("worker", *plugin("SpoilsALease"))
    rig.run("enqueue", *web.seeds, *QUICK)
    wait_until(lambda: rig.counters()["pages"] == len(web.page_urls()))


def test_a_worker_that_cannot_renew_does_not_look_healthy(rig, web):
    web.allowance = 0
    worker = rig.start("worker", *plugin("CannotRenew"))
    rig.run("enqueue", *web.seeds, *QUICK)
    assert worker.wait(30) == 1
    assert "no renewals" in worker.log.read_text()


@pytest.mark.parametrize(("when", "requests"), [("FreezesBeforeCommit", 2), ("FreezesBeforeRequest", 1)])
def test_a_thawed_worker_changes_nothing(rig, web, when, requests):
    frozen, sink = rig.start("worker", *plugin(when)), rig.sink()
    rig.run("enqueue", *web.seeds, *QUICK)
    wait_until(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    other = rig.start("worker")
    wait_until(rig.is_written)
    hits = len(web.site.hits)
    frozen.send_signal(signal.SIGCONT)
    stop(frozen, other)  # a worker commits what it holds before it goes
    wait_until(lambda: not rig.client.xlen("crawler:default:results"))
    stop(sink)
    audit.assert_whole(rig.out, web)
    assert rig.counters()["pages"] == len(web.page_urls())
    assert len(web.site.hits) == hits
    assert web.site.paths("127.1.0.1").count("/7") == requests


def test_lost_replies(rig, web):
    web.seconds = 0.01
    with (
        LossyProxy(rig.redis, b"reports.page_fetched\r\n", every=7) as for_worker,
        LossyProxy(rig.redis, b'"folder":', every=5) as for_sink,
    ):
        worker = rig.start("worker", "--redis", for_worker.url)
        sink = rig.sink("--until-done", "--redis", for_sink.url)
        rig.run("enqueue", *web.seeds, *QUICK, "--checkpoint-every", 5)
        assert_exits(sink)
        stop(worker)
    assert for_worker.lost and for_sink.lost
    audit.assert_whole(rig.out, web, rig.counters())


def test_a_worker_holds_no_more_than_its_concurrency(rig, site):
    """Otherwise a page that is to run alone could not be kept from the others either."""
    web = Web(site, domains=40, pages=10, seconds=0.003)
    rig.run("enqueue", *web.seeds, "--min-delay-seconds", 0.001)
    worker = rig.start("worker", "--concurrency", 4, *plugin("CountsLeases"))
    wait_until(lambda: worker.poll() or rig.counters()["pages"] == 400)
    stop(worker)
