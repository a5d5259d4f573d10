"""The cluster commands, as real processes."""

import signal
from collections import Counter

from tests.support.processes import lines, wait_until
from tests.support.site import address, slow, tree


def pages_so_far(redis_server, name="default"):
    return int(redis_server.client.hget(f"crawler:{name}:stats", "pages") or 0)


def test_both_kinds_of_worker_share_a_crawl(site, cluster, redis_server):
    site.fallback = slow(0.02, tree(40))
    seeds = [site.url("/0", address(number)) for number in range(10)]
    enqueued = cluster.run("enqueue", *seeds, "--min-delay-seconds", 0)
    assert enqueued.stdout == "default\n"
    assert "Created crawl default: 10 new seeds; no page limit, depth 25" in enqueued.stderr
    waiting = redis_server.client.zrange("crawler:default:frontier", 0, -1, withscores=True)
    assert [(url.decode(), int(score)) for url, score in waiting] == [(seed, 0) for seed in seeds]
    assert redis_server.client.scard("crawler:default:seen") == 10

    cluster.run("pause", "default")
    cluster.start("worker")
    cluster.start("workers.WorkerSettings", module="arq")
    wait_until(lambda: len(cluster.status()["workers"]) == 2)
    cluster.run("resume", "default")
    cluster.run("sink", "-o", "out", "--until-done")

    assert len({page["url"] for page in lines(cluster.folder / "out/default/pages.jsonl")}) == 400
    assert Counter(Counter((hit.address, hit.path) for hit in site.hits).values()) == {1: 410}
    assert redis_server.client.xlen("crawler:default:results") == 0
    wait_until(lambda: all(worker["committed"] >= 40 for worker in cluster.status()["workers"]), 10)


def test_restarted_workers_finish_the_crawl(site, cluster, redis_server):
    site.fallback = slow(0.01, tree(300))
    cluster.run("enqueue", site.url("/0"), "--min-delay-seconds", 0)
    worker = cluster.start("worker", "--processes", 2)
    wait_until(lambda: pages_so_far(redis_server) > 20)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(20) == 0
    stopped = cluster.status("default")
    assert (stopped["status"], stopped["in_flight"], stopped["workers"]) == ("running", 0, [])
    assert "no worker is running" in cluster.run("status").stdout

    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert sorted(site.paths()) == sorted(f"/{number}" for number in range(300))
    assert len(lines(cluster.folder / "out/default/pages.jsonl")) == 300
