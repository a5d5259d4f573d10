"""`arq workers.WorkerSettings`, with arq's own start-up, health check, signals and shutdown."""

import signal

from tests.support.processes import wait_until
from tests.support.site import hang


def test_arq_runs_checks_and_stops_the_worker(site, cluster):
    site["/"] = hang
    worker = cluster.start("workers.WorkerSettings", module="arq")
    cluster.run("enqueue", site.url(), "--min-delay-seconds=0")
    wait_until(lambda: site.paths() == ["/"])
    assert cluster.start("workers.WorkerSettings", "--check", module="arq").wait(30) == 0

    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    status = cluster.status("default")
    assert (status["queued"], status["in_flight"], status["workers"]) == (1, 0, [])
    assert "Traceback" not in worker.log.read_text()


def test_it_stops_cleanly_while_redis_is_away(cluster, redis_server):
    worker = cluster.start("workers.WorkerSettings", module="arq")
    wait_until(lambda: cluster.status()["workers"])
    redis_server.kill()
    wait_until(lambda: "waiting for Redis" in worker.log.read_text())
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    assert "Traceback" not in worker.log.read_text()
