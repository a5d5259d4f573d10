"""The most pages a second that one Redis and one sink carry.

Real workers crawl copies of a manual once, and their commits are recorded. Redis is then given that crawl
again by players that fetch and parse nothing, and the sink is given a backlog of its records. For the crawl
with a delay, each site counts as 50 domains.
"""

import gc
import itertools
import math
import os
import shlex
import time
from statistics import median

import uvloop

from crawler.frontier import keys
from tests.benchmarks import nginx, replay
from tests.benchmarks.cluster import cluster
from tests.benchmarks.measure import disk_bytes
from tests.benchmarks.report import Report, add_choices, command_line, progress
from tests.support.processes import REPO, wait_until

SITES, WORKERS, ROUNDS = 20, 4, 3
DOMAINS_A_SITE = 50
BACKLOGS = {"postgresql": 100_000, "python": 20_000}
_OPTIONS = ("--max-concurrent-per-domain=32",)


def record(manual, site_count):
    """Gives the seeds and the recording. Each worker sends a link once, so more workers send more."""
    with nginx.serve(nginx.files(nginx.MANUALS[manual]), site_count) as sites, cluster() as running:
        for number in range(WORKERS):
            running.start(f"worker {number + 1}", "worker", "--plugin", "tests.benchmarks.replay:Recorder")
        seeds = sites.urls("/index.html")
        running.enqueue(seeds, "--min-delay-seconds=0", *_OPTIONS)
        wait_until(running.is_done, 600, "the crawl")
        progress(f"recorded {running.pages():,} pages")
        return seeds, replay.load(running.commands.folder)


def _main_thread_seconds(client):
    info = client.info("cpu")
    return info["used_cpu_user_main_thread"] + info["used_cpu_sys_main_thread"]


def _configure_as_deployed(client):
    for line in (REPO / "deploy/redis.conf").read_text().splitlines():
        if setting := shlex.split(line, comments=True):
            client.config_set(*setting)


def _redis_round(seeds, recording, delay):
    with cluster(has_sink=False) as running:
        _configure_as_deployed(running.redis)
        running.enqueue(seeds, f"--min-delay-seconds={delay}", *_OPTIONS)
        cpu, started = _main_thread_seconds(running.redis), time.monotonic()
        uvloop.run(replay.play(running.server.url, recording))
        seconds = time.monotonic() - started
        assert running.pages() >= 0.99 * len(replay.packed_pages(recording)), "the replay missed pages"
        return running.pages() / seconds, 100 * (_main_thread_seconds(running.redis) - cpu) / seconds


def redis_row(seeds, recording, delay):
    rates, busy = zip(*(_redis_round(seeds, recording, delay) for _ in range(ROUNDS)), strict=True)
    return {
        "Delay": f"{delay} s",
        "Pages a second": median(rates),
        "Lowest": min(rates),
        "Highest": max(rates),
        "% of its thread busy": median(busy),
    }


def _fill(client, records, count):
    results = keys.of("default", "results")
    with client.pipeline(transaction=False) as pipeline:
        for packed in itertools.islice(itertools.cycle(records), count):
            pipeline.xadd(results, {"record": packed})
            if len(pipeline) == 1000:
                pipeline.execute()
        pipeline.sadd(keys.UNDRAINED, "default").execute()


def sink_row(seeds, records, count, *options):
    """Timed from its first checkpoint to its last."""
    with cluster(has_sink=False) as running:
        running.redis.config_set("appendonly", "no")  # or a rewrite of the backlog would take the other core
        running.enqueue(seeds)
        _fill(running.redis, records, count)
        os.sync()  # or the sink's fsync would wait for earlier writes
        running.processes["sink"] = running.commands.start("sink", "-o", "out", *options)
        wait_until(lambda: running.backlog() < count, what="the sink")
        left, cpu, started = running.backlog(), running.cpu(), time.monotonic()
        wait_until(lambda: not running.backlog(), 300, "the sink")
        seconds, used = time.monotonic() - started, running.cpu_since(cpu)
        return {
            "Output": "compressed" if options else "plain",
            "Pages a second": left / seconds,
            "MB a second": disk_bytes(running.output) / count * left / seconds / 1e6,
            "% of a core busy": 100 * used["sink"] / seconds,
        }


def main():
    parser = command_line("saturation", __doc__)
    add_choices(parser, "--manuals", nginx.MANUALS)
    parser.add_argument("--fraction", type=float, default=1, help="of the full sizes; default: 1")
    arguments = parser.parse_args()
    report = Report(arguments.json)
    for manual in arguments.manuals:
        seeds, recording = record(manual, math.ceil(SITES * arguments.fraction))
        gc.freeze()  # or the players would keep stopping to look through the recording
        unpaced = redis_row(seeds, recording, 0)
        replay.spread(recording, DOMAINS_A_SITE)
        report.table(f"Redis, {manual}", [unpaced, redis_row(seeds, recording, 0.001)])
        records, count = replay.packed_pages(recording), math.ceil(BACKLOGS[manual] * arguments.fraction)
        rows = [sink_row(seeds, records, count, *options) for options in ([], ["--compress"])]
        report.table(f"The sink, {manual}", rows)


if __name__ == "__main__":
    main()
